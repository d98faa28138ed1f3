apiVersion: huoban.dev/v1alpha1
kind: Flow
metadata:
  name: quick-story
spec:
  stages:
    - id: 撰稿
      requires:
        capability: example.com/drafting
        role: writer
    - id: fact-check
      requires:
        capability: example.com/factCheck
        role: checker
  lifecycle:
    - id: report-progress
      on: stage.succeded
      delivery: bestEffort
      requires: {capability: huoban.dev/stageReporting, role: notifier}
      timeoutSeconds: 10
      retry: {maxAttempts: 3}
    - id: report-success
      on: run.succeeded
      delivery: required
      requires: {capability: huoban.dev/stageReporting, role: notifier}
      timeoutSeconds: 10
      retry: {maxAttempts: 3}
    - id: report-failure
      on: stage.failed
      delivery: bestEffort
      match:
        stages: [撰稿, fact-chek]
      requires: {capability: huoban.dev/stageReporting, role: notifier}
      timeoutSeconds: 10
      retry: {maxAttempts: 3}
    - id: report-start
      on: run.started
      delivery: bestEffort
      requires: {capability: huoban.dev/stageReporting, role: notifier}
      timeoutSecond: 10
      retry: {maxAttempts: 3}
