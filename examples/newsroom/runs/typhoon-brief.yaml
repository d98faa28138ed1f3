# 依赖都在本地，离线也能通过 execute 模式的 Preflight。
apiVersion: huoban.dev/v1alpha1
kind: Run
metadata:
  name: typhoon-brief
spec:
  flowRef:
    name: news-brief
  policyRefs:
    - name: editorial-rules
  mode: execute
  bindings:
    记者:
      skillRef: article-writer
    译者:
      skillRef: house-translator
  inputBindings:
    线索:
      type: text
      value: 受台风影响，周五中午起所有渡轮停航。
  snapshot:
    flowSpecHash: sha256:d2d294b0d385e1f7814bf826b17bb527a92a18143fcd8b16d23529f6cd04ec22
    profileRefHash: sha256:93001efff025630a2b7a0094101be1b913648f4263f288114eca748b70066a21
    policyRefHash: sha256:e6431c3aeb36e63aed164689747cc1eb0d67d453c84b8af36258195ee1147c1f
    bindingHash: sha256:7ea978af40c911e304c7f3c74adb6e6734374fd3dcf840e55ccfb5c6d932532b
    inputBindingHash: sha256:5118e7dbc5469180865b46735f20a7528b0a131a95d05811eb37dfc9012b9a1c
