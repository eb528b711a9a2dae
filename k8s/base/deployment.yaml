apiVersion: apps/v1
kind: Deployment
metadata:
  name: rbserve
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: rbserve
      app.kubernetes.io/component: server
  template:
    metadata:
      labels:
        app.kubernetes.io/name: rbserve
        app.kubernetes.io/component: server
    spec:
      # --stop-delay, then the accepted calls (--max-wait, 5), then up to 10 for stalled callers and
      # volumes, and room for a slow node.
      terminationGracePeriodSeconds: 45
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
        - name: server
          image: rbserve-server
          command: [rb-server]
          args:
            - --listen=0.0.0.0:50051
            - --health-listen=0.0.0.0:50052
            - --metrics-listen=0.0.0.0:9090
            - --tls-cert=/tls/tls.crt
            - --tls-key=/tls/tls.key
            - --stop-delay=5
          ports:
            - {name: grpc, containerPort: 50051}
            - {name: health, containerPort: 50052}
            - {name: metrics, containerPort: 9090}
          # The kubelet's gRPC probes cannot use TLS, so they have a port of their own.
          startupProbe:
            grpc: {port: 50052, service: live}
            periodSeconds: 2
            failureThreshold: 60
          livenessProbe:
            grpc: {port: 50052, service: live}
            timeoutSeconds: 5
          readinessProbe:
            grpc: {port: 50052}
            periodSeconds: 2
            timeoutSeconds: 2
          # The threads follow the CPU limit. The memory is for a full queue and the models.
          resources:
            requests: {cpu: "1", memory: 1Gi}
            limits: {cpu: "2", memory: 2Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - {name: tls, mountPath: /tls, readOnly: true}
      volumes:
        - name: tls
          secret: {secretName: rbserve-tls, defaultMode: 0440}
