# A rehearsal of the harbour feature, paused for the editor.
apiVersion: huoban.dev/v1alpha1
kind: Run
metadata:
  name: harbour-feature
spec:
  flowRef:
    name: publish-article
    generation: 2
  profileRefs:
    - name: harbour-beat # joins the Flow's house-style
  mode: dryRun
  bindings:
    writer:
      skillRef: article-writer
    checker:
      skillRef: fact-checker
    translator:
      skillRef: house-translator
      fallback:
        adapterRef: plain-translator
    publisher:
      adapterRef: cms-publisher
    notifier:
      adapterRef: desk-chat
    archivist:
      skillRef: source-archiver
  inputBindings:
    notes:
      type: content
      contentRef:
        type: file
        path: inputs/harbour-interview.md
      mediaType: text/markdown
      hash: sha256:ab8a220acc64ea511a80e6fcffb2017b508fff9684960a3fe3ac561626658bd8
    angle:
      type: text
      value: How shore power changed the night shift at the harbour.
  snapshot:
    flowSpecHash: sha256:3e6d598904c04df34c9db2df4c36753287cbf6404f283b463ce3b59434a846b2
    profileRefHash: sha256:34c8916471c0e568b47a6cffac877bb9dd831695c7d0cc446bdca81a28047989
    policyRefHash: sha256:e6431c3aeb36e63aed164689747cc1eb0d67d453c84b8af36258195ee1147c1f
    bindingHash: sha256:ceb123a9d8fa2f23521dd84b9e2679b261b1e7578daa3d8de711403e809bc6e1
    inputBindingHash: sha256:75664d31dbee9d81235c1dff1c7c7f159bbd8a071e9cd67cc7b1254da93c538a
status:
  phase: WaitingForCheckpoint
  observedGeneration: 1
  currentStage: fact-check
  conditions:
    - type: RunPlanned
      status: "True"
      reason: AllRolesBound
    - type: CheckpointRequired
      status: "True"
      reason: AwaitingEditor
  artifacts:
    - name: harbour-claims
  lifecycleInvocations:
    - handlerId: report-progress
      eventId: harbour-feature-0004
      eventType: stage.succeeded
      stage: fact-check
      phase: Succeeded
      attempts: 1
      lastAttemptTime: 2026-07-23T09:14:02Z
