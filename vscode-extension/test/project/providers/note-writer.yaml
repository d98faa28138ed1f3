apiVersion: huoban.dev/v1alpha1
kind: Skill
metadata:
  name: note-writer
spec:
  capabilities:
    - example.dev/writing
  sideEffects:
    declared: []
