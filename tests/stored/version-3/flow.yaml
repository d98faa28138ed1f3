apiVersion: huoban.dev/v1alpha1
kind: Policy
metadata: {name: kitchen}
spec:
  rules:
    - {effect: allow, when: {sideEffects: [writeFile]}}
---
apiVersion: huoban.dev/v1alpha1
kind: Flow
metadata: {name: loaf, generation: 2}
spec:
  policyRefs: [{name: kitchen}]
  inputs:
    - {name: recipe, type: content, required: true}
    - {name: order, type: object, required: true}
    - {name: spare, type: text, required: false} # huoban-lsp: ignore[unused-input]
    # huoban-lsp: ignore[unused-input]
    - name: rules
      type: objectRef
      required: false
      objectKinds: [Policy]
  stages:
    - id: 烘烤
      requires: {capability: example.com/baking, role: 师傅}
      inputs:
        - {name: recipe, from: {flowInput: recipe}}
        - {name: order, from: {flowInput: order}}
