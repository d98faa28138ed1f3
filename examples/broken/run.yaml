apiVersion: huoban.dev/v1alpha1
kind: Run
metadata:
  name: quick-story-trial
spec:
  flowRef:
    name: quick-story
  mode: dryRun
  bindings:
    writer:
      skillRef: article-writer
    checker:
      skillRef: article-writer
    notifier:
      skillRef: desk-chat
