# A conda package, for rattler-build. `tools/dev package` builds it.
context:
  version: 0.8.0
  # Empty for this checkout, as it is on the disk.
  git_url: ${{ env.get("RBSERVE_GIT_URL", default="") }}
  git_rev: ${{ env.get("RBSERVE_GIT_REV", default="HEAD") }}

package:
  name: rbserve
  version: ${{ version }}

source:
  - if: git_url == ""
    then:
      path: ..
    else:
      git: ${{ git_url }}
      rev: ${{ git_rev }}

build:
  number: 0
  script:
    - >-
      cmake -S . -B build-package -G Ninja $CMAKE_ARGS -DCMAKE_BUILD_TYPE=Release
      -DBUILD_TESTING=OFF -DCMAKE_SKIP_BUILD_RPATH=ON
    - cmake --build build-package --target programs --parallel $CPU_COUNT
    - cmake --install build-package

# The versions are those of environment.yml, and a test keeps them so.
requirements:
  build:
    - cxx-compiler=1.11.0
    - cmake=4.4.4
    - ninja=1.13.2
    - pkg-config=0.29.2
  host:
    - libgrpc=1.80.0
    - libprotobuf=6.33.5
    - libabseil=20260107.1
    - libopencv ==4.13.0 headless*
    - libtorch ==2.10.0 cpu_mkl*
    - onnxruntime-cpp ==1.24.2 *cpu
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
    - libarchive ==3.8.7 lgpl*
    - libevent=2.1.12
    - cli11=2.7.2
    - indicators=2.3
    - nlohmann_json=3.12.0
    - openssl=3.6
    - re2=2025.11.05
    - zlib=1.3.2
    - prometheus-cpp=1.3.0
    - python=3.12
  # The other libraries add themselves. Without these builds, an install may bring CUDA or Qt.
  run:
    - libgcc >=14
    - libstdcxx >=14
    - libopencv ==4.13.0 headless*
    - libtorch ==2.10.0 cpu_mkl*
    - onnxruntime-cpp ==1.24.2 *cpu
    - onnx=1.21.0
    - libarchive ==3.8.7 lgpl*
    - wcslib=8.2.2

tests:
  - package_contents:
      bin: [rb-server, rb-trainer, rb-client]
      files:
        - share/rbserve/models/generic/1/manifest.json
        - share/rbserve/proto/rbserve/v1/scorer.proto
  - script:
      - test "$(rb-server --version)" = "rbserve ${{ version }}"
      - bash tools/demo "$PREFIX/bin"
    files:
      source: [tools/demo]

about:
  license: BSD-3-Clause
  license_file: LICENSE
  summary: Real-bogus classifiers for sky surveys, with their trainer and a gRPC server
