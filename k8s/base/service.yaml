apiVersion: v1
kind: Service
metadata:
  name: rbserve
spec:
  selector:
    app.kubernetes.io/name: rbserve
    app.kubernetes.io/component: server
  ports:
    - {name: grpc, port: 50051, targetPort: grpc}
