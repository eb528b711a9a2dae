# Stateless servers on one shared registry, and a trainer that runs by the clock.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../../base
  - autoscaler.yaml
  - disruption-budget.yaml
  - headless-service.yaml
  - trainer.yaml
components:
  - ../../components/registry
patches:
  - path: replicas.yaml
  - target: {kind: PersistentVolumeClaim}
    patch: |
      - op: replace
        path: /spec/accessModes
        value: [ReadWriteMany]
images:
  - name: rbserve-trainer
    newTag: 0.8.0
