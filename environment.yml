# Everything that builds, tests and lints rbserve. tools/dev installs it into .env/dev.
name: rbserve
channels: [conda-forge]
dependencies:
  - cxx-compiler=1.11.0
  - cmake=4.4.4
  - ninja=1.13.2
  - ccache=4.14
  - pkg-config=0.29.2
  - libgrpc=1.80.0
  - libprotobuf=6.33.5
  - libabseil=20260107.1
  # Without the build pin the solver may bring Qt.
  - libopencv=4.13.0=headless*
  # Without the build pin the solver may bring gigabytes of CUDA.
  - libtorch=2.10.0=cpu_mkl*
  - onnxruntime-cpp=1.24.2=*cpu
  - onnx=1.21.0
  - libcurl=8.23.0
  - cfitsio=4.6.3
  - wcslib=8.2.2
  - libhwy=1.4.0
  - eigen=5.0.1
  - nanoflann=1.6.1
  - icu=78.3
  - inja=3.5.0
  - libpng=1.6.59
  - libjpeg-turbo=3.2.0
  - snappy=1.2.2
  - zstd=1.5.7
  # The other build links a GPL library.
  - libarchive=3.8.7=lgpl*
  - libevent=2.1.12
  - cli11=2.7.2
  - indicators=2.3
  - nlohmann_json=3.12.0
  - openssl=3.6
  - re2=2025.11.05
  - zlib=1.3.2
  - prometheus-cpp=1.3.0
  - gtest=1.17.0
  - gmock=1.17.0
  - grpcurl=1.9.3
  # For the Python example, and as the oracles of our readers.
  - python=3.12
  - numpy=2.5.4
  - grpcio=1.80.0
  - protobuf=6.33.5
  - fastavro=1.12.1
  - cramjam=2.11.0
  - astropy-base=7.2.0
  # From 22 on, clang-tidy skips system headers, which makes it four times as fast.
  - clang-tools=22.1.0
  - clang-22=22.1.0
  - compiler-rt22=22.1.0
  - buf=1.66.0
  - ruff=0.16.9
  - shellcheck=0.11.0
