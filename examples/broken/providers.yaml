apiVersion: huoban.dev/v1alpha1
kind: Skill
metadata:
  name: article-writer
spec:
  capabilities: [example.com/drafting]
  sideEffects:
    declared: [writeFile]
---
apiVersion: huoban.dev/v1alpha1
kind: Skill
metadata:
  name: fact-checker
spec:
  capabilities: [example.com/factCheck]
  sideEffects:
    declared: [readFile]
---
apiVersion: huoban.dev/v1alpha1
kind: Adapter
metadata:
  name: desk-chat
spec:
  source:
    type: mcpTool
    url: https://chat.example.com/mcp
    tool: post_message
  capabilities: [huoban.dev/stageReporting]
  requirements:
    - id: chat-tool
      type: mcpTool
      target:
        serverUrl: https://chat.example.com/mcp
        name: post_message
      freshness: {maxAgeSeconds: 900}
  sideEffects:
    declared: [networkAccess, sendMessage]
