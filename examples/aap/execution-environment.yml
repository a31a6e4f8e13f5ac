---
# Build the collection's tarball into this folder, then: ansible-builder build --tag IMAGE
version: 3
images:
  base_image:
    name: registry.redhat.io/ansible-automation-platform-25/ee-minimal-rhel9:latest
options:
  package_manager_path: /usr/bin/microdnf
additional_build_files:
  - {src: gpuops-kueue-1.1.0.tar.gz, dest: collections}
dependencies:
  # The collection names its own Python packages, in meta/execution-environment.yml.
  galaxy:
    collections:
      - {name: collections/gpuops-kueue-1.1.0.tar.gz, type: file}
