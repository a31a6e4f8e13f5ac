---
# ansible-playbook playbooks/site.yml -e @examples/gpu-nodes/vars.yml
kueue_gpu_nodes_taints:
  - nvidia.com/gpu=Exists:NoSchedule
  - restrictedaccess=yes:NoSchedule
kueue_gpu_nodes_time_slicing_replicas: 4

kueue_layout:
  flavors:
    - name: sliced-gpu
      node_labels: {nvidia.com/gpu.present: "true"}
      tolerations:
        - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
        - {key: restrictedaccess, operator: Exists, effect: NoSchedule}
  teams:
    - name: team-a
      quota:
        - flavor: sliced-gpu
          resources: {cpu: 50%, memory: 50%, nvidia.com/gpu: 50%}  # of the slices
