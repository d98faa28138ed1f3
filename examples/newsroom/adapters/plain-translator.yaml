apiVersion: huoban.dev/v1alpha1
kind: Adapter
metadata:
  name: plain-translator
spec:
  source:
    type: skillMd
    path: adapters/plain-translator/SKILL.md
  capabilities:
    - example.com/translation
  requirements:
    # Preflight checks Requirements, not the source, so the path is repeated here.
    - id: instructions
      type: localPath
      target:
        path: adapters/plain-translator/SKILL.md
        access: [read]
  sideEffects:
    declared: [readFile, writeFile]
  trustRef:
    name: plain-translator-review
