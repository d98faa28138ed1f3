apiVersion: huoban.dev/v1alpha1
kind: Registry
metadata:
  name: newsroom-providers
spec:
  sources:
    - type: local
      path: skills
    - type: local
      path: adapters
  index:
    includeKinds: [Skill, Adapter]
  trustPolicyRef:
    name: editorial-rules
