# A pod is not ready while its trainer restarts, and that must not take the only server away.
apiVersion: v1
kind: Service
metadata:
  name: rbserve
spec:
  publishNotReadyAddresses: true
