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
    - gxx_linux-64 14.*
    - cmake 4.*
    - ninja
    - pkg-config
  host: ${{ env.get("GOURMET_LIBRARIES") | split(" ") }}

tests:
  - script:
      - gourmet --version
      - gourmet doctor --device cpu

about:
  summary: Trains one translation model for a hundred languages, on a laptop or a cluster
  license: MIT
  license_file: LICENSE
