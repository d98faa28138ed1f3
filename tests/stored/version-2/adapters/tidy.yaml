apiVersion: huoban.dev/v1alpha1
kind: Adapter
metadata:
  name: tidy
  labels:
    huoban.dev/imported-from: skill/SKILL.md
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
  sideEffects:
    declared:
      - readFile
      - writeFile
  trustRef:
    name: tidy-trust
status:
  conditions:
    - type: AdapterImported
      status: "True"
      reason: ImportedFromSkillMd
    - type: ImportNeedsReview
      status: "True"
      reason: CapabilityAndSideEffectsInferred
