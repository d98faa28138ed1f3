# 简讯：篇幅短，写完直接翻译。stage id、role 和输入输出名都可以用中文。
apiVersion: huoban.dev/v1alpha1
kind: Flow
metadata:
  name: news-brief
spec:
  inputs:
    - name: 线索
      type: text
      required: true
      description: 一两句话，交代时间、地点和事件。
  profileRefs:
    - name: house-style
  stages:
    - id: 撰稿
      requires: {capability: example.com/drafting, role: 记者}
      inputs:
        - {name: 素材, from: {flowInput: 线索}}
      outputs:
        - {name: 中文稿, artifactType: markdown}
    - id: 翻译
      requires: {capability: example.com/translation, role: 译者}
      inputs:
        - name: 原文
          from:
            stageOutput: {stage: 撰稿, output: 中文稿}
      outputs:
        - {name: 英文稿, artifactType: markdown}
