# The versions, and up to about 2 GB while the trainer works.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: rbserve-registry
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests:
      storage: 5Gi
---
# Your pipeline writes its frames here.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: rbserve-frames
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests:
      storage: 100Gi
