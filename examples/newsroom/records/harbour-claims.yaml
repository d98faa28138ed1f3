apiVersion: huoban.dev/v1alpha1
kind: Artifact
metadata:
  name: harbour-claims
spec:
  type: decision-notes
  runRef:
    name: harbour-feature
  stage: fact-check
  summary: Three claims to confirm, and where to look.
  contentRef:
    type: file
    path: records/harbour-claims.md
  hash: sha256:d313bf8deff7b69a573d04adf689ee08831530525491b92a989e30c7949787f0
  review:
    status: pending
