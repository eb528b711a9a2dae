apiVersion: apps/v1
kind: Deployment
metadata:
  name: rbserve
spec:
  replicas: 1
  # The volumes belong to one node, and the model to one trainer.
  strategy:
    type: Recreate
  template:
    spec:
      containers:
        # Named so that it stays the first, whose log kubectl shows.
        - name: server
        - name: trainer
          image: rbserve-trainer
          command: [rb-trainer]
          args:
            - watch
            - /frames
            - --registry=/registry
            - --name=mine
            - --publish-first
            - --keep=10
          resources:
            requests: {cpu: "1", memory: 2Gi}
            limits: {cpu: "2", memory: 6Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - {name: registry, mountPath: /registry}
            - {name: frames, mountPath: /frames, readOnly: true}
            - {name: tmp, mountPath: /tmp}
      volumes:
        # Read-only here too, or Kubernetes would give the frames to our group.
        - name: frames
          persistentVolumeClaim: {claimName: rbserve-frames, readOnly: true}
        # For frames that end in .Z.
        - {name: tmp, emptyDir: {}}
