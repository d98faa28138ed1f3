apiVersion: huoban.dev/v1alpha1
kind: Profile
metadata:
  name: house-style
spec:
  layers:
    - name: style
      content: |
        Write short sentences in the active voice, with British spelling.
        中文稿用简体字和全角标点，数字用阿拉伯数字。
      data:
        maxWords: 1200
  requirements:
    - id: style-guide
      type: contextSource
      target:
        path: profiles/style-guide.md
  policyRefs:
    - name: editorial-rules
