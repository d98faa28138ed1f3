apiVersion: huoban.dev/v1alpha1
kind: Skill
metadata:
  name: typo-finder
spec:
  capabilities:
    - example.dev/proofreading
  sideEffects:
    declared: []
