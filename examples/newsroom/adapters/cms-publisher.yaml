apiVersion: huoban.dev/v1alpha1
kind: Adapter
metadata:
  name: cms-publisher
  generation: 3
spec:
  source:
    type: mcpTool
    url: https://cms.example.com/mcp
    tool: publish_story
  capabilities:
    - example.com/publishing
  mapping:
    inputs:
      body_en: english
      body_zh: chinese
  requirements:
    - id: publish-tool
      type: mcpTool
      target:
        serverUrl: https://cms.example.com/mcp
        name: publish_story
      freshness:
        maxAgeSeconds: 300
  sideEffects:
    declared:
      - networkAccess
      - publishRemote
  trustRef:
    name: cms-publisher-review
