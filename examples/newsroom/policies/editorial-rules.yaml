apiVersion: huoban.dev/v1alpha1
kind: Policy
metadata:
  name: editorial-rules
spec:
  defaults:
    unknownSideEffect: deny
  rules:
    # Nothing reaches readers without an editor's approval.
    - effect: requireApproval
      when:
        sideEffects: [publishRemote]
    # We do not pay for stories, and we keep our notes.
    - effect: deny
      when:
        sideEffects: [spendMoney, deleteFile]
    - effect: allow
      when:
        capabilities: [example.com/drafting, example.com/translation]
