---
# From the repository's root, with no cluster: ansible-playbook playbooks/usage.yml -e @examples/usage/vars.yml
kueue_snapshot: [examples/usage/snapshot.yml]
kueue_layout: examples/forecast/shared.yml
kueue_history: examples/forecast/week.csv
kueue_period: 2026-03-02..2026-03-06
