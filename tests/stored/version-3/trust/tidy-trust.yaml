apiVersion: huoban.dev/v1alpha1
kind: Trust
metadata:
  name: tidy-trust
  annotations:
    huoban-lsp/source-hash: sha256:e539452e3af9732fcfd9691137515289f7460cae5ae9283d82f15c3a55dbe245
    huoban-lsp/reviewed-files: |-
      sha256:e539452e3af9732fcfd9691137515289f7460cae5ae9283d82f15c3a55dbe245 - SKILL.md
      sha256:d400425b72680b3750c3e061678363cc440c188690be2583216b810861816e25 - 脚本/发布.sh
spec:
  subjectRef:
    kind: Adapter
    name: tidy
  source:
    type: local
    path: skill/SKILL.md
  level: reviewed
  review:
    reviewer: Ada
    reviewedAt: 2027-01-04T15:22:39Z
