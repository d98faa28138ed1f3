# A finished Run is a record: later changes to the Flow or its providers do not make it wrong.
apiVersion: huoban.dev/v1alpha1
kind: Run
metadata:
  name: ferry-timetable
spec:
  flowRef: {name: publish-article, generation: 2}
  mode: execute
  bindings:
    writer: {skillRef: article-writer}
    checker: {skillRef: fact-checker}
    translator: {adapterRef: plain-translator}
    publisher: {adapterRef: cms-publisher}
    notifier: {adapterRef: desk-chat}
    archivist: {skillRef: source-archiver}
  inputBindings:
    notes:
      type: content
      contentRef: {type: file, path: inputs/ferry-interview.md}
      mediaType: text/markdown
      hash: sha256:c7ba637bbce6f8593e31ae30bcd3534b790b6df709852412ab9b141e16002454
    angle:
      type: text
      value: A later last ferry gets night workers home.
    glossary:
      type: object
      value: {last ferry: 末班船, dispatcher: 调度员}
  snapshot:
    flowSpecHash: sha256:3e6d598904c04df34c9db2df4c36753287cbf6404f283b463ce3b59434a846b2
    profileRefHash: sha256:93001efff025630a2b7a0094101be1b913648f4263f288114eca748b70066a21
    policyRefHash: sha256:e6431c3aeb36e63aed164689747cc1eb0d67d453c84b8af36258195ee1147c1f
    bindingHash: sha256:0466e5234c79b7bf06c5a8e2f34d3e7d368abbbb103b22af56a35e63bbb99f57
    inputBindingHash: sha256:2fadd6924e00f6ae584c5e6c9d27ca39fcf1b57fae17cd2ca5fab2f2e1c8bee3
status:
  phase: Completed
  conditions:
    - type: RunCompleted
      status: "True"
      reason: ArticlePublished
      lastTransitionTime: 2026-07-22T16:40:00Z
  observedSideEffects:
    - {type: publishRemote, stage: publish, target: cms.example.com}
