apiVersion: batch/v1
kind: CronJob
metadata:
  name: rbserve-trainer
spec:
  schedule: "0 * * * *"
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      activeDeadlineSeconds: 21600
      # A run that leaves out a bad frame exits with 1. Its second try finds nothing to do.
      backoffLimit: 2
      template:
        metadata:
          labels:
            app.kubernetes.io/name: rbserve
            app.kubernetes.io/component: trainer
        spec:
          restartPolicy: Never
          automountServiceAccountToken: false
          enableServiceLinks: false
          securityContext:
            runAsNonRoot: true
            runAsUser: 10001
            runAsGroup: 10001
            fsGroup: 10001
            fsGroupChangePolicy: OnRootMismatch
            seccompProfile:
              type: RuntimeDefault
          containers:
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
                - --once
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
            - name: registry
              persistentVolumeClaim: {claimName: rbserve-registry}
            # Read-only here too, or Kubernetes would give the frames to our group.
            - name: frames
              persistentVolumeClaim: {claimName: rbserve-frames, readOnly: true}
            # For frames that end in .Z.
            - {name: tmp, emptyDir: {}}
