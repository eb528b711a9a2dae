# One pod: the server, and beside it a trainer that watches for frames.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../../base
components:
  - ../../components/registry
patches:
  - path: sidecar.yaml
  - path: service.yaml
images:
  - name: rbserve-trainer
    newTag: 0.8.0
