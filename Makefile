PYTHON ?= python3
VENV ?= .venv
WORKERS ?= 2

BIN := $(abspath $(VENV))/bin
export PATH := $(BIN):$(PATH)
export ANSIBLE_COLLECTIONS_PATH := $(CURDIR)/playbooks/collections
export ANSIBLE_HOME := $(CURDIR)/.ansible

.PHONY: help setup demo sandbox test lint pytest molecule live format clean
.NOTPARALLEL:

help: ## List these targets
	@sed -n 's/^\([a-z]*\):.*## /\1\t/p' Makefile | expand -t 10

setup: $(VENV)/installed ## Install the Python tools into .venv, and the sandbox's servers into .cache
	@$(BIN)/python -m tests.sandbox.programs

$(VENV)/installed: requirements.txt requirements-dev.txt
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --requirement requirements-dev.txt
	@touch $@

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

pytest: setup ## Unit, conformance and integration tests
	$(BIN)/pytest --numprocesses $(WORKERS) --dist worksteal

molecule: setup ## site.yml on the sandbox: converge, idempotence, verify
	$(BIN)/molecule test --scenario-name default

live: $(VENV)/installed ## Compare plans with the real Kueue that KUEUE_LIVE_KUBECONFIG names
	$(if $(KUEUE_LIVE_KUBECONFIG),,$(error Set KUEUE_LIVE_KUBECONFIG to the kubeconfig of a test cluster: see tests/README.md))
	$(BIN)/pytest tests/live

format: $(VENV)/installed ## Format the Python code
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .

clean: ## Remove all that the other targets made
	rm -rf .venv .cache .ansible .hypothesis .mypy_cache .pytest_cache .ruff_cache
