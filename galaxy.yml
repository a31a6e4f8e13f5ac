---
namespace: gpuops
name: kueue
version: 1.1.0
readme: README.md
authors:
  - The gpuops.kueue maintainers
description: >-
  Install Kueue on OpenShift and manage GPU quotas with a plan that says who
  is admitted and who is evicted before anything is written.
license:
  - GPL-3.0-or-later
tags: [infrastructure, cloud, kubernetes, openshift, kueue, gpu, quota, ai]
dependencies: {}
# Galaxy requires this field. Put the real address here before publishing.
repository: https://git.example.com/gpuops/kueue
build_ignore:
  - ".*"
  - "*.tar.gz"
  - "*/__pycache__"
  - Makefile
  - benchmarks
  - build
  # A project of its own, whose playbooks the importer cannot lint without the collection installed.
  - examples/aap
  - molecule
  - playbooks/collections
  - pyproject.toml
  - requirements-*.txt
  # tests/config.yml stays: ansible-test needs it, also where Automation Hub runs it.
  - tests/README.md
  - tests/cases
  - tests/conformance
  - tests/conftest.py
  - tests/faults
  - tests/integration
  - tests/live
  - tests/olm
  - tests/output
  - tests/promises
  - tests/sandbox
  - tests/stored
  - tests/unit
