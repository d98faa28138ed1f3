apiVersion: huoban.dev/v1alpha1
kind: Skill
metadata: {name: baker}
spec:
  capabilities: [example.com/baking]
  sideEffects: {declared: [writeFile]}
