# The programs that rbserve is compared with, and the Python that drives them.
# tools/dev installs this into .env/peers, for `bench` and for mypy.
name: rbserve-peers
channels: [conda-forge]
dependencies:
  - python=3.12
  - numpy=2.5.4
  - astropy-base=7.2.0
  - onnx=1.21.0
  - onnxruntime=1.24.2=*cpu
  # The newest that Intel's extension takes.
  - scikit-learn=1.6.1
  - scikit-learn-intelex=2025.11.0
  - astromatic-source-extractor=2.28.2
  - pytorch=2.10.0=cpu_mkl*
  - timm=1.0.27
  - mypy=1.20.0
