apiVersion: huoban.dev/v1alpha1
kind: Profile
metadata:
  name: harbour-beat
spec:
  layers:
    - name: domain
      content: Readers live near the port but do not work in shipping. Explain its terms.
      data:
        terms: {berth: 泊位, shore power: 岸电}
    - name: risk
      content: 码头工人接受采访时要求匿名，稿件中不得出现可辨认身份的细节。
