# Its name gives every ready server's address, and a client spreads its calls over them.
apiVersion: v1
kind: Service
metadata:
  name: rbserve-headless
spec:
  clusterIP: None
  selector:
    app.kubernetes.io/name: rbserve
    app.kubernetes.io/component: server
  ports:
    - {name: grpc, port: 50051, targetPort: grpc}
