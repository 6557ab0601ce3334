# Creates the conda environment in .deps/ and drives CMake. To build against a site's own modules, see docs/install.md.
FLAVOUR ?= $(if $(wildcard /proc/driver/nvidia/version),cuda,cpu)
BUILD ?= build
JOBS ?= $(shell nproc)
TORCH_VERSION ?= 2.11.0
DEPS ?= .deps
ENVIRONMENT := $(abspath $(DEPS))/$(FLAVOUR)
COMPILER ?= $(ENVIRONMENT)/bin/g++
IN_ENVIRONMENT := PATH="$(ENVIRONMENT)/bin:$$PATH"

.PHONY: all oracles test demo install package gpu-bundle lint format clean
all: $(DEPS)/$(FLAVOUR)/.ready
	@$(IN_ENVIRONMENT) cmake -S . -B "$(BUILD)" -G Ninja --log-level=ERROR -Wno-author \
	  -DCMAKE_PREFIX_PATH="$(ENVIRONMENT)" -DCMAKE_C_COMPILER="$(ENVIRONMENT)/bin/gcc" \
	  -DCMAKE_CXX_COMPILER="$(COMPILER)" -DGOURMET_CUDA=$(if $(filter cpu,$(FLAVOUR)),OFF,ON) \
	  $(if $(filter bundle,$(FLAVOUR)),-DGOURMET_TORCH_WHEEL="$(CURDIR)/$(WHEEL)") $(CMAKE_FLAGS)
	@$(IN_ENVIRONMENT) cmake --build "$(BUILD)" -j $(JOBS) --target $(or $(TARGETS),programs)

test: TARGETS = all
test: all
	@$(IN_ENVIRONMENT) ctest --test-dir "$(BUILD)" --output-on-failure -j $(JOBS)

oracles: .deps/oracles/.ready

demo: all
	@"$(BUILD)/bin/gourmet" demo --out "$(BUILD)/demo" $${CORPUS:+--corpus "$$CORPUS"}

PREFIX ?= $(HOME)/.local
install: all
	@$(IN_ENVIRONMENT) cmake --install "$(BUILD)" --strip --prefix "$(PREFIX)"

package: .deps/package/.ready
	@GOURMET_VERSION=$$(sed -n 's/^project(Gourmet VERSION \([0-9.]*\).*/\1/p' CMakeLists.txt) \
	  .deps/package/bin/rattler-build build --recipe packaging --channel conda-forge --output-dir "$(BUILD)/package"

WHEEL := .deps/torch-$(TORCH_VERSION)
gpu-bundle: $(WHEEL)/.ready
	@$(MAKE) --no-print-directory DEPS=.deps FLAVOUR=bundle BUILD="$(BUILD)/bundle" TARGETS="programs models_tests sharding_tests launch_tests"
	@PATH="$(CURDIR)/.deps/bundle/bin:$$PATH" scripts/pack-bundle "$(BUILD)/bundle" .deps/bundle $(WHEEL) \
	  $(TORCH_VERSION) "$(BUILD)/gourmet-gpu.tar.xz"

lint: .deps/lint/.ready all
	@PATH="$(CURDIR)/.deps/lint/bin:$$PATH" scripts/lint "$(BUILD)" "$(ENVIRONMENT)" '$(SOURCES)'

format: .deps/lint/.ready
	@git ls-files -z '*.cpp' '*.h' '*.cu' '*.proto' | xargs -0 .deps/lint/bin/clang-format -i
	@.deps/lint/bin/ruff format -q .

clean:
	rm -rf "$(BUILD)"

$(patsubst %,.deps/%/.ready,lint oracles package fuzz): .deps/%/.ready: environments/%.txt
	@scripts/create-environment .deps/$* $^

$(WHEEL)/.ready: | .deps/bundle/.ready
	@.deps/bundle/bin/python -m pip install --quiet --no-compile --upgrade --target $(WHEEL) torch==$(TORCH_VERSION) numpy
	@touch $@

$(DEPS)/cuda/.ready $(DEPS)/bundle/.ready: $(DEPS)/%/.ready: environments/tools.txt environments/common.txt environments/toolkit.txt environments/%.txt
	@scripts/create-environment $(@D) $^

$(DEPS)/cpu/.ready: environments/tools.txt environments/common.txt environments/cpu.txt
	@scripts/create-environment $(@D) $^
