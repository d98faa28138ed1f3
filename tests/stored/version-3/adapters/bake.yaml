apiVersion: huoban.dev/v1alpha1
kind: Adapter
metadata:
  name: bake
spec:
  source:
    type: mcpTool
    url: https://bakery.example.com/mcp
    tool: bake
  capabilities:
    - local/bake
  requirements:
    - id: tool-source
      type: mcpTool
      origin: declared
      target:
        serverUrl: https://bakery.example.com/mcp
        name: bake
      freshness:
        maxAgeSeconds: 300
  sideEffects:
    declared:
      - writeFile
      - deleteFile
      - networkAccess
      - sendMessage
      - publishRemote
  trustRef:
    name: bake-trust
status:
  conditions:
    - type: AdapterImported
      status: "True"
      reason: ImportedFromMcpTool
    - type: ImportNeedsReview
      status: "False"
      reason: Reviewed
