apiVersion: huoban.dev/v1alpha1
kind: Trust
metadata:
  name: tidy-trust
  annotations:
    huoban-lsp/source-hash: sha256:37ed0b19707ac5d9e0c771298300eb38d4b8b1d79287db433d3fe3b7693d4931
spec:
  subjectRef:
    kind: Adapter
    name: tidy
  source:
    type: local
    path: skill/SKILL.md
  level: unknown
