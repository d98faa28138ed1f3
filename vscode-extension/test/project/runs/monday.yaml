apiVersion: huoban.dev/v1alpha1
kind: Run
metadata:
  name: monday
spec:
  flowRef:
    name: publish-note
    generation: 1
  mode: dryRun
  bindings:
    writer:
      skillRef: note-writer
    reader:
      skillRef: typo-finder
