# The short commands. CMake does the building, and scripts/ fetches what a fresh machine lacks.

BUILD  ?= build
VENV   ?= .venv
PREFIX ?= /usr/local
LISTEN ?= 127.0.0.1:8080
DB     ?= kassay.db
JOBS   ?= $(shell nproc)
# Tests of a GPU's timing need the card to themselves. Other tests wait about as much as they compute.
TEST_JOBS ?= $(if $(wildcard /dev/nvidia[0-9]* /dev/dxg),0,3)
# More arguments, for example CMAKE_FLAGS=-DKASSAY_SANITIZE=ON or PYTEST_FLAGS='-k dashboard'.
CMAKE_FLAGS  ?=
CTEST_FLAGS  ?=
PYTEST_FLAGS ?=

.PHONY: all configure pytorch cutlass run test lint install package clean help
.NOTPARALLEL:

all: configure ## Build build/kassay
	@cmake --build $(BUILD) --parallel $(JOBS) --target kassay

configure:
	@scripts/install-packages.sh build
	@toolkit=$$(scripts/find-toolkit.sh) && \
	    cmake -S . -B $(BUILD) -G Ninja --log-level=WARNING -DKASSAY_CUDA_ROOT="$$toolkit" $(CMAKE_FLAGS)

# kassay finds either Python by itself.
pytorch:
	@python3 -c "import importlib.util as u; exit(not u.find_spec('torch'))" || scripts/make-torch.sh .torch >/dev/null

# A toolkit that `make` fetched has it already.
cutlass:
	@test -d .cutlass || test -d .toolkit/cutlass || test -n "$$CUTLASS_PATH" || \
	    { scripts/install-packages.sh download && scripts/get-toolkit.sh --cutlass .cutlass; }

run: all pytorch cutlass ## Serve, post the bundled examples and print the dashboard's address
	@scripts/run.sh $(BUILD)/kassay $(DB) $(LISTEN)

test: configure pytorch cutlass ## Run the unit tests, then the tests of the built program
	@scripts/install-packages.sh test
	@scripts/make-venv.sh $(VENV)
	@cmake --build $(BUILD) --parallel $(JOBS)
	ctest --test-dir $(BUILD) --parallel $(JOBS) --output-on-failure $(CTEST_FLAGS)
	KASSAY_BINARY=$(abspath $(BUILD))/kassay $(VENV)/bin/pytest --numprocesses $(TEST_JOBS) --dist loadfile $(PYTEST_FLAGS)

lint: configure ## Check the format of every source, and run the linters
	@scripts/install-packages.sh lint
	@scripts/make-venv.sh $(VENV)
	@scripts/lint.sh $(BUILD) $(VENV)

# sudo clears the environment, so configuring again here could choose another toolkit than `make` did.
install: $(if $(wildcard $(BUILD)/build.ninja),,configure) ## Install under PREFIX; /usr/local needs sudo
	@cmake --build $(BUILD) --parallel $(JOBS) --target kassay
	cmake --install $(BUILD) --prefix $(PREFIX)

package: all ## Make build/kassay_VERSION_ARCH.deb
	@scripts/install-packages.sh package
	cd $(BUILD) && cpack

clean: ## Remove what was built
	rm -rf $(BUILD)

help: ## List these commands
	@awk -F':.*## ' '/^[a-z]+:.*## / {printf "  make %-8s %s\n", $$1, $$2}' Makefile
