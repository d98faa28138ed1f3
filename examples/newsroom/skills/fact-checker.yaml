apiVersion: huoban.dev/v1alpha1
kind: Skill
metadata:
  name: fact-checker
spec:
  capabilities:
    - example.com/factCheck
  requirements:
    - id: public-records
      type: contextSource
      target:
        url: https://records.example.com/catalogue
      freshness:
        maxAgeSeconds: 3600
    # Without the token, it checks against public records only.
    - id: clippings-token
      type: credential
      optional: true
      target:
        env: NEWSROOM_CLIPPINGS_TOKEN
      freshness:
        maxAgeSeconds: 600
  sideEffects:
    declared: [readFile, writeFile, networkAccess, accessSecret]
  checkpoint:
    required: true
    reason: An editor decides what to do about claims that cannot be confirmed.
