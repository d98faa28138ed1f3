apiVersion: huoban.dev/v1alpha1
kind: Artifact
metadata:
  name: monday-preflight-report
spec:
  type: huoban.dev/preflight-report
  runRef:
    name: monday
  summary: "Checks: 13 required, 0 optional."
  contentRef:
    type: object
    data:
      scope:
        type: run
      snapshotHash: sha256:30115b220f25d2cb8b1cd5409eb344afc53da08dd6c725c58c05e8dacc948873
      checkedAt: 2026-08-01T00:00:00.000Z
      checks:
        - id: flow
          ownerRef:
            kind: Run
            name: monday
          requirementType: objectRef
          optional: false
          resolution:
            status: "True"
            reason: Resolved
          readiness:
            status: "True"
            reason: Resolved
          checkedAt: 2026-08-01T00:00:00.000Z
        - id: snapshot.flowSpecHash
          ownerRef:
            kind: Run
            name: monday
          requirementType: objectRef
          optional: false
          resolution:
            status: "True"
            reason: Resolved
          readiness:
            status: "True"
            reason: Resolved
          checkedAt: 2026-08-01T00:00:00.000Z
        - id: snapshot.profileRefHash
          ownerRef:
            kind: Run
            name: monday
          requirementType: objectRef
          optional: false
          resolution:
            status: "True"
            reason: Resolved
          readiness:
            status: "True"
            reason: Resolved
          checkedAt: 2026-08-01T00:00:00.000Z
        - id: snapshot.policyRefHash
          ownerRef:
            kind: Run
            name: monday
          requirementType: objectRef
          optional: false
          resolution:
            status: "True"
            reason: Resolved
          readiness:
            status: "True"
            reason: Resolved
          checkedAt: 2026-08-01T00:00:00.000Z
        - id: snapshot.bindingHash
          ownerRef:
            kind: Run
            name: monday
          requirementType: objectRef
          optional: false
          resolution:
            status: "True"
            reason: Resolved
          readiness:
            status: "True"
            reason: Resolved
          checkedAt: 2026-08-01T00:00:00.000Z
        - id: snapshot.inputBindingHash
          ownerRef:
            kind: Run
            name: monday
          requirementType: objectRef
          optional: false
          resolution:
            status: "True"
            reason: Resolved
          readiness:
            status: "True"
            reason: Resolved
          checkedAt: 2026-08-01T00:00:00.000Z
        - id: policy.kitchen
          ownerRef:
            kind: Flow
            name: loaf
          requirementType: objectRef
          optional: false
          resolution:
            status: "True"
            reason: Resolved
          readiness:
            status: "True"
            reason: Resolved
          checkedAt: 2026-08-01T00:00:00.000Z
        - id: input.recipe
          ownerRef:
            kind: Run
            name: monday
          requirementType: inputBinding
          optional: false
          resolution:
            status: "True"
            reason: Resolved
          readiness:
            status: "True"
            reason: ContentAvailable
          checkedAt: 2026-08-01T00:00:00.000Z
        - id: input.rules
          ownerRef:
            kind: Run
            name: monday
          requirementType: inputBinding
          optional: false
          resolution:
            status: "True"
            reason: Resolved
          readiness:
            status: "True"
            reason: Resolved
          checkedAt: 2026-08-01T00:00:00.000Z
        - id: input.order
          ownerRef:
            kind: Run
            name: monday
          requirementType: inputBinding
          optional: false
          resolution:
            status: "True"
            reason: Resolved
          readiness:
            status: "True"
            reason: ContentAvailable
          checkedAt: 2026-08-01T00:00:00.000Z
        - id: stage.烘烤.input.recipe
          ownerRef:
            kind: Flow
            name: loaf
          requirementType: inputSource
          optional: false
          stage: 烘烤
          resolution:
            status: "True"
            reason: Resolved
          readiness:
            status: "True"
            reason: Resolved
          checkedAt: 2026-08-01T00:00:00.000Z
        - id: stage.烘烤.input.order
          ownerRef:
            kind: Flow
            name: loaf
          requirementType: inputSource
          optional: false
          stage: 烘烤
          resolution:
            status: "True"
            reason: Resolved
          readiness:
            status: "True"
            reason: Resolved
          checkedAt: 2026-08-01T00:00:00.000Z
        - id: stage.烘烤.binding
          ownerRef:
            kind: Run
            name: monday
          requirementType: objectRef
          optional: false
          stage: 烘烤
          resolution:
            status: "True"
            reason: Resolved
          readiness:
            status: "True"
            reason: Resolved
          checkedAt: 2026-08-01T00:00:00.000Z
  hash: sha256:63320a1012f2d3100a0b7549727b84b3453df35a6acade05cdbd12495b6053cd
