apiVersion: huoban.dev/v1alpha1
kind: Flow
metadata:
  name: publish-note
  generation: 1
spec:
  stages:
    - id: draft
      requires:
        capability: example.dev/writing
        role: writer
    - id: proofread
      requires:
        capability: example.dev/proofreading
        role: reader
  lifecycle:
    - id: tell-reader
      on: stage.succeeded
      delivery: bestEffort
      requires:
        capability: example.dev/proofreading
        role: reader
      timeoutSeconds: 10
      retry:
        maxAttempts: 1
