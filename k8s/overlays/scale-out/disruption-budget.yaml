apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: rbserve
spec:
  maxUnavailable: 1
  # Or servers that wait for their first model would hold up a node's drain.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: rbserve
      app.kubernetes.io/component: server
