# The short way in; CMake does the building. Each target first installs what it lacks (see
# tools/setup), or with NO_INSTALL=1 only lists that.

BUILD ?= build
JOBS ?= $(shell nproc)
export VENV ?= $(CURDIR)/.venv
export CONDA_ENVS ?= $(CURDIR)/.conda
export NO_INSTALL
MAKEFLAGS += --no-print-directory

# $(call build,FOLDER,CMAKE OPTIONS)
build = cmake -S . -B $(1) --log-level=NOTICE $(2) $(CMAKE_FLAGS) && \
        cmake --build $(1) --parallel $(JOBS)
WITH_TESTS = -DNARROWFP_TESTS=ON -DNARROWFP_PYTHON=$(VENV)/bin/python
PYTHON ?= $(or $(wildcard $(VENV)/bin/python),$(shell command -v python3))
FOR_GPU = -DNARROWFP_TESTS=ON -DNARROWFP_GPU_TESTS_ONLY=ON -DNARROWFP_PYTHON=$(PYTHON)
CTEST = ctest --output-on-failure --no-tests=error --parallel $(JOBS)

.PHONY: all demo test test-peers test-exhaustive test-sanitized test-gpu fuzz lint bench bench-gpu \
        wheel clean

all:
	@tools/setup build
	$(call build,$(BUILD))

demo: all
	@examples/demo/run $(BUILD)

wheel:
	@tools/setup build wheel
	tools/wheel $(BUILD)/dist

test:
	@tools/setup build test
	$(call build,$(BUILD),$(WITH_TESTS))
	$(CTEST) --test-dir $(BUILD) --label-exclude 'peers|exhaustive'

test-peers:
	@tools/setup build test peers wheel
	$(call build,$(BUILD),$(WITH_TESTS))
	$(CTEST) --test-dir $(BUILD) --label-regex peers

test-exhaustive:
	@tools/setup build test peers
	$(call build,$(BUILD),$(WITH_TESTS))
	$(CTEST) --test-dir $(BUILD) --label-regex exhaustive

# FUZZ_SECONDS of processor time for each reader of files, or for those in READERS.
FUZZ_SECONDS ?= 600
fuzz: all
	@tools/setup test peers
	$(VENV)/bin/python tests/fuzz/fuzz.py $(BUILD) $(FUZZ_SECONDS) $(READERS)

test-sanitized:
	@tools/setup build test
	$(call build,$(BUILD)-sanitized,$(WITH_TESTS) -DNARROWFP_SANITIZE=address$(comma)undefined)
	$(CTEST) --test-dir $(BUILD)-sanitized --label-exclude 'plain|peers|exhaustive|gpu'

# These two install nothing. They need nvcc, and a PYTHON with PyTorch, NumPy and pytest.
test-gpu:
	$(call build,$(BUILD)-gpu,$(FOR_GPU))
	NARROWFP_NEEDS_GPU=1 $(CTEST) --test-dir $(BUILD)-gpu --label-regex gpu

bench-gpu:
	$(call build,$(BUILD)-gpu,$(FOR_GPU)) --target narrowfp narrowfp-cuda
	@PYTHONPATH=bench:$(BUILD)-gpu/python:$$PYTHONPATH $(PYTHON) bench/gpu/on_gpu.py

lint:
	@tools/setup build test lint
	cmake -S . -B $(BUILD) --log-level=NOTICE $(WITH_TESTS) -DNARROWFP_BENCH=ON
	@tools/lint $(BUILD)

# BENCH=NAME runs bench/NAME alone.
bench:
	@tools/setup build test peers bench
	$(call build,$(BUILD),-DNARROWFP_BENCH=ON)
	@for run in bench/$(or $(BENCH),*)/run.py; do \
	    PYTHONPATH=bench $(VENV)/bin/python $$run $(BUILD) || exit; done

clean:
	rm -rf $(BUILD) $(BUILD)-sanitized $(BUILD)-gpu

comma := ,
