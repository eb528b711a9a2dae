# One server with the built-in model. It needs a TLS Secret named rbserve-tls.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - deployment.yaml
  - service.yaml
  - network-policy.yaml
images:
  - name: rbserve-server
    newTag: 0.8.0
