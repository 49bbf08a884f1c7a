# Each target installs what it lacks and says so, then runs a preset from CMakePresets.json.

CMAKE = $(firstword $(wildcard build/cmake/bin/cmake) cmake)
CTEST = $(firstword $(wildcard build/cmake/bin/ctest) ctest)
PYTHON = $(firstword $(wildcard build/python/bin/python) python3)
HAS_GPU = $(shell nvidia-smi --list-gpus >/dev/null 2>&1 && echo 1 || echo 0)
JOBS ?= $(shell nproc)
RANKS ?= 1

# Passed through the environment, so that any character in them is safe.
export DEMO_FILE := $(value FILE)
export BENCH_CASES := $(value CASES)

.PHONY: demo test test-cpp test-python soak sanitize package wheel chart lint
.PHONY: bench bench-cpu bench-gpu bench-mpi bench-python
.PHONY: gpu compilers googletest highway tbb mpi python frameworks nvrtc tools

# Without FILE it reads the C++ compiler itself, which is large and always at hand.
demo: compilers highway
	$(CMAKE) --preset demo
	$(CMAKE) --build build/demo --target file_demo
	@build/demo/examples/file_demo "$${DEMO_FILE:-$$(g++ -print-prog-name=cc1plus)}"

test: test-cpp test-python

test-cpp: compilers googletest highway mpi
	$(CMAKE) --preset test
	$(CMAKE) --build build/test --parallel $(JOBS)
	$(CTEST) --preset test --parallel $(JOBS)

test-python: package nvrtc
	PYTHONPATH=build/package/site $(PYTHON) -m pytest

soak: gpu compilers googletest
	$(CMAKE) --preset test
	$(CMAKE) --build build/test --parallel $(JOBS) --target soak
	build/test/tests/soak/soak

sanitize: gpu compilers googletest mpi
	for preset in test device-debug; do \
	  $(CMAKE) --preset $$preset && $(CMAKE) --build build/$$preset --parallel $(JOBS) \
	    --target cuda_tests cuda_kernels_tests layers_tests mpi_cuda_tests || exit; \
	done
	scripts/sanitize build/device-debug build/test

# Without a GPU the Python package is never timed, and -Og compiles in under half the time.
ifeq ($(HAS_GPU),0)
package: export UPSWEEP_CXX_FLAGS ?= -Og -DNDEBUG
endif
package: compilers highway python
	SKBUILD_BUILD_DIR=build/package/objects $(PYTHON) -m pip install --quiet --no-deps \
	  --disable-pip-version-check --no-build-isolation --upgrade --target build/package/site .

# The repair copies in the libraries of Highway and OpenMP.
wheel: compilers highway python
	@scripts/install wheel
	rm -rf build/unrepaired
	SKBUILD_BUILD_DIR=build/wheel/objects $(PYTHON) -m pip wheel --quiet --no-deps \
	  --disable-pip-version-check --no-build-isolation --wheel-dir build/unrepaired .
	PATH="$(CURDIR)/build/wheel/bin:$$PATH" auditwheel repair --wheel-dir dist build/unrepaired/*.whl

bench: bench-cpu
	@if [ $(HAS_GPU) = 1 ]; then $(MAKE) --no-print-directory bench-gpu; \
	else echo "There is no GPU, so only the CPU was timed."; fi

bench-cpu: compilers highway tbb
	$(CMAKE) --preset bench
	$(CMAKE) --build build/bench --parallel $(JOBS) --target upsweep_cpu_bench
	build/bench/bench/cpu/upsweep_cpu_bench build/bench/cpu.json "$$BENCH_CASES"

bench-gpu: compilers
	$(CMAKE) --preset bench -DUPSWEEP_CCCL="$(abspath $(CCCL))"
	$(CMAKE) --build build/bench --parallel $(JOBS) --target upsweep_bench upsweep_tune
	build/bench/bench/upsweep_bench build/bench/results.json "$$BENCH_CASES"

bench-mpi: compilers mpi
	$(CMAKE) --preset bench
	$(CMAKE) --build build/bench --parallel $(JOBS) --target upsweep_mpi_bench
	mpiexec -n $(RANKS) build/bench/bench/upsweep_mpi_bench

bench-python: package
	@PYTHON=$(PYTHON) scripts/install peers
	PATH="$(CURDIR)/build/peers/bin:$$PATH" PYTHONPATH=build/package/site:build/peers \
	  $(PYTHON) bench/python/measure.py build/package/results.json "$$BENCH_CASES"
	PYTHONPATH=build/package/site \
	  $(PYTHON) bench/python/sweep.py build/package/sweep.json "$$BENCH_CASES"

chart: tools
	build/tools/bin/python bench/report.py build/results.md

lint: compilers googletest highway tbb mpi tools
	scripts/lint

gpu:
	@[ $(HAS_GPU) = 1 ] || { echo "This needs a GPU, and there is none."; exit 1; }

compilers googletest python frameworks tools:
	@scripts/install $@

# A machine that cannot install these can build and test without them, and is told what is left out.
highway tbb mpi nvrtc: compilers
	-@scripts/install $@
