# `make package` builds this with rattler-build.
package:
  name: gourmet
  version: ${{ env.get("GOURMET_VERSION") }}

source:
  path: ..

build:
  string: cpu_${{ hash }}
  script:
    - >-
      cmake -S . -B package-build -G Ninja ${CMAKE_ARGS} -DCMAKE_INSTALL_PREFIX="$PREFIX" -DCMAKE_PREFIX_PATH="$PREFIX"
      -DGOURMET_TESTS=OFF
    - cmake --build package-build -j "$CPU_COUNT"
    - cmake --install package-build --strip

requirements:
  build:
    - gxx_linux-64 16.*
    - cmake 4.4.*
    - ninja
    - pkg-config
  # As in environments/common.txt and cpu.txt.
  host:
    - openmpi 5.0.*
    - onednn 3.13.* omp*
    - libsentencepiece 0.2.1.*
    - libprotobuf
    - zeromq 4.3.5.*
    - cppzmq 4.11.*
    - hdf5 2.* nompi*
    - highfive 3.3.*
    - icu 78.*
    - zlib 1.3.*
    - libarchive 3.8.*
    - simdjson 4.*
    - expat 2.*
    - xxhash 0.8.*
    - tbb-devel 2023.*
    - cli11 2.*
    - spdlog 1.17.*
    - yaml-cpp 0.8.*
    - nlohmann_json 3.12.*
    - libtorch 2.14.1.* cpu_mkl*
    - libparquet
    # Those bring these, which Gourmet calls too.
    - libabseil
    - libarrow
    - fmt
    - llvm-openmp
  # The rest come from the run exports of those.
  run:
    - libtorch * cpu_mkl*
    - onednn 3.13.* omp*

tests:
  - script:
      - gourmet --version
      - gourmet doctor --device cpu

about:
  summary: Trains one translation model for a hundred languages, on a laptop or a cluster
  license: MIT
  license_file: LICENSE
