apiVersion: huoban.dev/v1alpha1
kind: Trust
metadata:
  name: bake-trust
  annotations:
    huoban-lsp/tool-hash: sha256:fd53bf6bc6d261cf93b36be0a1a2ff7267d03f43bb70d126099a8a25cb69ee94
    huoban-lsp/address-hash: sha256:a5075ee3efe4e865dcb6aea01b27361bbe3ccb119fd0e58711c96fdb405942b2
spec:
  subjectRef:
    kind: Adapter
    name: bake
  source:
    type: http
    url: https://bakery.example.com/mcp
  level: reviewed
  review:
    reviewer: Ada
    reviewedAt: 2027-01-04T15:27:59Z
