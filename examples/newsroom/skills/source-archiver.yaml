apiVersion: huoban.dev/v1alpha1
kind: Skill
metadata:
  name: source-archiver
spec:
  capabilities:
    - example.com/archiving
  requirements:
    - id: interview-notes
      type: localPath
      target: {path: inputs, access: [read]}
  sideEffects:
    declared: [readFile, writeFile]
