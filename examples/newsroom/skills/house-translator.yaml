# 编辑部自己的英汉互译 Skill，译名以 house-style 为准。
apiVersion: huoban.dev/v1alpha1
kind: Skill
metadata:
  name: house-translator
  labels:
    languages: en-zh
spec:
  capabilities:
    - example.com/translation
  profileHints: [style]
  requirements:
    - id: house-style
      type: objectRef
      target:
        kind: Profile
        name: house-style
  sideEffects:
    declared: [readFile, writeFile]
