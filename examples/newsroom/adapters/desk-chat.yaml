# 把进度和失败通知发到编辑部的群里。
apiVersion: huoban.dev/v1alpha1
kind: Adapter
metadata:
  name: desk-chat
spec:
  source:
    type: mcpTool
    url: https://chat.example.com/mcp
    tool: post_message
  capabilities:
    - huoban.dev/stageReporting
  requirements:
    - id: chat-tool
      type: mcpTool
      target:
        serverUrl: https://chat.example.com/mcp
        name: post_message
      freshness: {maxAgeSeconds: 900}
  sideEffects:
    declared: [networkAccess, sendMessage]
