PYTHON ?= python3
# An ansible-core release, such as 2.16, or newest. Each pair of CORE and PYTHON gets its own environment.
CORE ?=
VENV ?= $(if $(CORE),.cache/core-$(CORE)-python-$(word 2,$(shell $(PYTHON) --version)),.venv)
WORKERS ?= 2
DESTROY ?= always

VENV := $(VENV)
BIN := $(abspath $(VENV))/bin
# galaxy-importer caps the versions of tools that the other targets use.
PACKAGE_VENV := $(CURDIR)/.cache/package-tools
export PATH := $(BIN):$(PATH)
export ANSIBLE_COLLECTIONS_PATH := $(CURDIR)/playbooks/collections
export ANSIBLE_HOME := $(CURDIR)/.ansible

.PHONY: help setup crds demo sandbox test lint pytest promises integration molecule kind live installation hunt moves bench build package sanity format clean

help: ## List these targets
	@sed -n 's/^\([a-z]*\):.*## /\1\t/p' Makefile | expand -t 13

setup: $(VENV)/installed ## Install the Python tools into .venv, and the sandbox's servers into .cache
	@$(BIN)/python -m tests.sandbox.programs

$(VENV)/installed: requirements.txt requirements-dev.txt
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --no-compile --requirement requirements-dev.txt $(if $(filter-out newest,$(CORE)),'ansible-core==$(CORE).*')
	@touch $@

crds: $(VENV)/installed ## Fetch the real CRDs into .cache/crds, for KUEUE_TEST_CRDS
	@$(BIN)/python -m tests.sandbox.crd_fetching

demo: setup ## Run site.yml twice on the lab, in a sandbox
	@$(BIN)/python -m tests.sandbox.demo

sandbox: setup ## Keep a sandbox running, to try things on
	@$(BIN)/python -m tests.sandbox.serve .cache/kubeconfig

test: lint pytest molecule ## Run every check that needs no cluster

lint: $(VENV)/installed ## ruff, mypy and ansible-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/ansible-lint

pytest: setup ## Unit, conformance and integration tests, and the promises
	$(BIN)/pytest --numprocesses $(WORKERS) --dist worksteal

promises: setup ## Whether the playbooks and stored files of each release still work
	$(BIN)/pytest --numprocesses $(WORKERS) --dist worksteal tests/promises

integration: setup ## Integration tests alone, as in: make integration CORE=2.16 PYTHON=python3.10
	@$(BIN)/ansible --version </dev/null | sed -n 1p
	$(BIN)/pytest --numprocesses $(WORKERS) --dist worksteal tests/integration

molecule: setup ## site.yml on the sandbox: converge, idempotence, verify
	$(BIN)/molecule test --scenario-name default

kind: $(VENV)/installed ## Install Kueue on kind and watch a predicted preemption. DESTROY=never keeps the cluster
	$(BIN)/molecule test --scenario-name kind --destroy $(DESTROY)

live: $(VENV)/installed ## Compare plans with the real Kueue that KUEUE_LIVE_KUBECONFIG names
	$(if $(KUEUE_LIVE_KUBECONFIG),,$(error Set KUEUE_LIVE_KUBECONFIG to the kubeconfig of a test cluster: see tests/README.md))
	$(BIN)/pytest tests/live

installation: $(VENV)/installed ## Install, upgrade, break, repair and uninstall, with the real OLM that KUEUE_OLM_KUBECONFIG names
	$(if $(KUEUE_OLM_KUBECONFIG),,$(error Set KUEUE_OLM_KUBECONFIG to the kubeconfig of a test cluster: see tests/README.md))
	$(BIN)/pytest tests/live/test_installation.py

hunt: setup ## Hunt for harm that plans do not name, with the real Kueue that KUEUE_HUNT_BINARY names
	$(if $(KUEUE_HUNT_BINARY),,$(error Set KUEUE_HUNT_BINARY, KUEUE_HUNT_CONFIG and KUEUE_HUNT_VERSION: see tests/README.md))
	$(BIN)/pytest tests/live/hunt/test_hunt.py

moves: setup ## Move quota gradually under real jobs, with the real Kueue that KUEUE_HUNT_BINARY names
	$(if $(KUEUE_HUNT_BINARY),,$(error Set KUEUE_HUNT_BINARY, KUEUE_HUNT_CONFIG and KUEUE_HUNT_VERSION: see tests/README.md))
	$(BIN)/pytest tests/live/hunt/test_moves.py

bench: setup ## Measure us and our peers against the targets; BENCH="--help" lists the options
	@$(BIN)/python -m benchmarks $(BENCH)

build: $(VENV)/installed ## Build the collection's tarball into build/
	rm -rf build
	$(BIN)/ansible-galaxy collection build --output-path build

# Runs a command in an installed copy of the tarball. It is outside the clone, as ansible-test skips what git ignores.
in_installed_copy = export ANSIBLE_COLLECTIONS_PATH=$$(mktemp -d) && trap 'rm -rf "$$ANSIBLE_COLLECTIONS_PATH"' EXIT \
	&& $(BIN)/ansible-galaxy collection install --offline --force build/*.tar.gz \
	&& cd "$$ANSIBLE_COLLECTIONS_PATH/ansible_collections/gpuops/kueue" &&

$(PACKAGE_VENV)/installed: requirements-package.txt
	$(PYTHON) -m venv $(PACKAGE_VENV)
	$(PACKAGE_VENV)/bin/python -m pip install --quiet --requirement requirements-package.txt
	@touch $@

package: export PATH := $(PACKAGE_VENV)/bin:$(PATH)
package: build $(PACKAGE_VENV)/installed ## galaxy-importer and antsibull-docs' lint, on the tarball
	$(in_installed_copy) antsibull-docs lint-collection-docs --plugin-docs --validate-collection-refs self .
	cd build && python -m galaxy_importer.main *.tar.gz >importer.log 2>&1 || { cat importer.log; exit 1; }
	@# The importer reports what ansible-lint finds as warnings, and succeeds.
	@! grep -E '^(WARNING|ERROR)' build/importer.log

sanity: build ## ansible-test sanity, on the tarball. SANITY holds more arguments
	$(in_installed_copy) $(BIN)/ansible-test sanity --local $(SANITY)

format: $(VENV)/installed ## Format the Python code
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .

clean: ## Remove all that the other targets made
	rm -rf build .venv .cache .ansible .hypothesis .mypy_cache .pytest_cache .ruff_cache
