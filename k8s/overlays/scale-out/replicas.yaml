apiVersion: apps/v1
kind: Deployment
metadata:
  name: rbserve
spec:
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  template:
    spec:
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: rbserve
              app.kubernetes.io/component: server
      volumes:
        - name: registry
          persistentVolumeClaim: {claimName: rbserve-registry, readOnly: true}
