apiVersion: huoban.dev/v1alpha1
kind: Run
metadata: {name: monday}
spec:
  flowRef: {name: loaf, generation: 2}
  mode: execute
  bindings:
    师傅: {skillRef: baker}
  inputBindings:
    recipe: {type: content, contentRef: {type: file, path: inputs/recipe.md}, hash: sha256:17767688748c65824c678feba7ee6b7d47cab2f71566bc3484865d67292f2939}
    rules: {type: objectRef, objectRef: {kind: Policy, name: kitchen}, hash: sha256:21d2483e7d98a77960f58115a1345184a0e0e62fcd9d607d020dd4e804313be0}
    order:
      type: object
      value: {loaves: 2, kilograms: 0.75, note: 少盐}
  snapshot:
    flowSpecHash: sha256:a570a3431624d1ec20b160459863a10009d3cfbc38e82c2d3550e4cf564e98e4
    profileRefHash: sha256:4f53cda18c2baa0c0354bb5f9a3ecbe5ed12ab4d8e11ba873c2f11161202b945
    policyRefHash: sha256:5ab023a154accdcc31cec4ba56102f0f2567b02214ba899ce6d94476426f6716
    bindingHash: sha256:99ee652bbe9acf50892e00937d69d0145d3578497017d67098f934d1824f84a1
    inputBindingHash: sha256:67d3f1a0c1a999a1d8df4f08784594b9cffcfa94519f2f33bcd8b9fa394ad450
status:
  conditions:
    - type: PreflightResolved
      status: "True"
      reason: DependenciesResolved
      message: "Every reference, generation, capability and binding resolves."
      lastTransitionTime: 2026-08-01T00:00:00.000Z
    - type: PreflightReady
      status: "True"
      reason: DependenciesReady
      message: This environment has all that is required.
      lastTransitionTime: 2026-08-01T00:00:00.000Z
  preflight:
    scope:
      type: run
    snapshotHash: sha256:30115b220f25d2cb8b1cd5409eb344afc53da08dd6c725c58c05e8dacc948873
    checkedAt: 2026-08-01T00:00:00.000Z
    reportRef:
      kind: Artifact
      name: monday-preflight-report
