# What builds the package and checks the Kubernetes manifests. tools/dev installs it into .env/deploy.
name: rbserve-deploy
channels: [conda-forge]
dependencies:
  - rattler-build=0.63.0
  - kubernetes-server=1.34.3
  - kubernetes-client=1.34.3
  - etcd=3.4.16
