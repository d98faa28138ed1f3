apiVersion: huoban.dev/v1alpha1
kind: Checkpoint
metadata:
  name: harbour-sign-off
spec:
  runRef:
    name: harbour-feature
  stage: fact-check
  reason: The figure for noise complaints has only one source.
  requiredActions: [approve, requestChanges]
  artifactRefs:
    - name: harbour-claims
status:
  phase: Pending
