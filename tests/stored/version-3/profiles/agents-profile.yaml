apiVersion: huoban.dev/v1alpha1
kind: Profile
metadata:
  name: agents-profile
  labels:
    huoban.dev/imported-from: AGENTS.md
  annotations:
    huoban-lsp/source-hash: sha256:5a09c4306e06c7fff1a4dd01e6c260c51f340b3dbb33cd35086eb9c7f876fb86
    huoban-lsp/layer-hashes: style:213c22ed
    huoban-lsp/title: House rules
    huoban-lsp/title-hash: 152b8e46
spec:
  layers:
    - name: style
      content: Be brief.
status:
  conditions:
    - type: ProfileImported
      status: "True"
      reason: ImportedFromMarkdown
      message: AGENTS.md was sorted into layers by its headings.
    - type: ImportNeedsReview
      status: "False"
      reason: Reviewed
