---
- name: Delete what the migration had saved
  gpuops.kueue.migration:
