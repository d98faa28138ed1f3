apiVersion: huoban.dev/v1alpha1
kind: Flow
spec: not written yet
