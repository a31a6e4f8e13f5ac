---
- name: Find Kueue's version
  gpuops.kueue.install_info:
    frameworks_if_available: [BatchJob]
  register: __kueue_viz_installation
