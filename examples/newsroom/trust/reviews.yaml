# One file may hold several objects.
apiVersion: huoban.dev/v1alpha1
kind: Trust
metadata:
  name: cms-publisher-review
spec:
  subjectRef:
    kind: Adapter
    name: cms-publisher
    generation: 3 # a new generation of the Adapter needs a new review
  source:
    type: http
    url: https://cms.example.com/mcp
  level: trusted
  review:
    reviewer: standards-desk
    reviewedAt: 2026-07-20T10:00:00Z
    conclusion: It can publish stories but cannot alter or remove earlier ones.
  policyRefs:
    - name: editorial-rules
---
apiVersion: huoban.dev/v1alpha1
kind: Trust
metadata:
  name: plain-translator-review
  annotations:
    huoban-lsp/source-hash: sha256:b741873662fc39894823d1a53c76817e8ea290763eb002438dcecec5dab0b418
spec:
  subjectRef: {kind: Adapter, name: plain-translator}
  source:
    type: local
    path: adapters/plain-translator/SKILL.md
  level: reviewed
  review:
    reviewer: translation-desk
    conclusion: 可作备用，未刊发的稿件不得外传。
  sandbox: {required: true, network: deny}
---
apiVersion: huoban.dev/v1alpha1
kind: Trust
metadata:
  name: chat-review
spec:
  subjectRef: {kind: Adapter, name: desk-chat}
  source: {type: http, url: "https://chat.example.com/mcp"}
  level: reviewed
  review: {reviewer: news-desk}
