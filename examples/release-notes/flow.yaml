apiVersion: huoban.dev/v1alpha1
kind: Flow
metadata:
  name: release-notes
spec:
  stages:
    - id: draft
      requires: {capability: local/draftNotes, role: writer}
    - id: proofread
      requires: {capability: local/proofread, role: reader}
