# From interview notes to a fact-checked article in English and Chinese.
apiVersion: huoban.dev/v1alpha1
kind: Flow
metadata:
  name: publish-article
  generation: 2
  labels: {desk: features}
spec:
  inputs:
    - name: notes
      type: content
      required: true
      description: The reporter's interview notes.
      mediaTypes: [text/markdown]
    - name: angle
      type: text
      required: true
      description: What the story is about, in one sentence.
    - name: glossary
      type: object
      required: false
      description: 本篇专用的英汉术语对照。
  profileRefs:
    - name: house-style
  policyRefs:
    - name: editorial-rules
  stages:
    - id: draft
      requires:
        capability: example.com/drafting
        role: writer
      inputs:
        - name: notes
          from:
            flowInput: notes
        - name: angle
          from:
            flowInput: angle
      outputs:
        - name: article
          artifactType: markdown
    - id: fact-check
      requires:
        capability: example.com/factCheck
        role: checker
      inputs:
        - name: article
          from:
            stageOutput:
              stage: draft
              output: article
        - name: sources
          from:
            flowInput: notes
      outputs:
        - name: checked-article
          artifactType: markdown
        - name: findings
          artifactType: decision-notes
    # 核查通过后再翻译，免得两个版本都要返工。
    - id: translate
      requires:
        capability: example.com/translation
        role: translator
      inputs:
        - name: original
          from:
            stageOutput: {stage: fact-check, output: checked-article}
        - name: terms
          from: {flowInput: glossary}
      outputs:
        - name: translation
          artifactType: markdown
    - id: publish
      requires:
        capability: example.com/publishing
        role: publisher
      inputs:
        - name: english
          from:
            stageOutput: {stage: fact-check, output: checked-article}
        - name: chinese
          from:
            stageOutput: {stage: translate, output: translation}
  checkpoints:
    - after: fact-check
      type: humanApproval
      required: true
      reason: An editor reads the findings before translation starts.
  lifecycle:
    - id: report-progress
      on: stage.succeeded
      delivery: bestEffort
      match:
        stages: [fact-check, publish]
      requires:
        capability: huoban.dev/stageReporting
        role: notifier
      timeoutSeconds: 10
      retry:
        maxAttempts: 3
    # The notes must be filed, so this cannot wait for run.succeeded, which is best effort only.
    - id: archive-sources
      on: run.finalizing
      delivery: required
      requires:
        capability: example.com/archiving
        role: archivist
      timeoutSeconds: 60
      retry:
        maxAttempts: 2
    - id: report-failure
      on: run.failed
      delivery: bestEffort
      requires:
        capability: huoban.dev/stageReporting
        role: notifier
      timeoutSeconds: 10
      retry: {maxAttempts: 1}
