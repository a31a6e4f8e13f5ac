---
namespace: gpuops
name: kueue
version: 1.0.0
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
repository: https://github.com/gpuops/ansible-collection-kueue
build_ignore:
  - ".*"
  - "*.tar.gz"
  - Makefile
  - benchmarks
  - build
  - molecule
  - playbooks/collections
  - pyproject.toml
  - requirements-dev.txt
  - tests
