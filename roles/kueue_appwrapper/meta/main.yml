---
galaxy_info:
  author: The gpuops.kueue maintainers
  description: Install the AppWrapper controller for Kueue
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
  galaxy_tags: [kubernetes, openshift, kueue]
dependencies: []
