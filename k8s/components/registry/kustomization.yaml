# Has the server follow the registry in the claim rbserve-registry, and adds a claim for frames.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - claims.yaml
patches:
  - target: {kind: Deployment, name: rbserve}
    patch: |
      - op: add
        path: /spec/template/spec/containers/0/args/-
        value: --registry=/registry
      - op: add
        path: /spec/template/spec/containers/0/volumeMounts/-
        value: {name: registry, mountPath: /registry, readOnly: true}
      - op: add
        path: /spec/template/spec/volumes/-
        value: {name: registry, persistentVolumeClaim: {claimName: rbserve-registry}}
