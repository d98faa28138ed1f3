apiVersion: huoban.dev/v1alpha1
kind: Skill
metadata:
  name: article-writer
spec:
  capabilities:
    - example.com/drafting
  inputs:
    - {name: notes, type: markdown}
    - {name: angle, type: text}
  outputs:
    - {name: article, artifactType: markdown}
  profileHints: [style, domain]
  sideEffects:
    declared: [readFile, writeFile]
