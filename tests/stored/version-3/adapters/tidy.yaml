apiVersion: huoban.dev/v1alpha1
kind: Adapter
metadata:
  name: tidy
  labels:
    huoban.dev/imported-from: skill/SKILL.md
  annotations:
    huoban-lsp/description: 整理笔记。
    huoban-lsp/description-hash: 6520079c
spec:
  source:
    type: skillMd
    path: skill/SKILL.md
  capabilities:
    - local/tidy
  requirements:
    - id: skill-source
      type: localPath
      origin: declared
      target:
        path: skill/SKILL.md
        access:
          - read
    - id: program-git
      type: executable
      target:
        name: git
      optional: true
      origin: inferred
      reviewStatus: accepted
  sideEffects:
    declared:
      - readFile
      - executeCommand
      - networkAccess
      - publishRemote
  trustRef:
    name: tidy-trust
status:
  conditions:
    - type: AdapterImported
      status: "True"
      reason: ImportedFromSkillMd
    - type: ImportNeedsReview
      status: "False"
      reason: Reviewed
