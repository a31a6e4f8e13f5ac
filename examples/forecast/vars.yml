---
# From the repository's root, with no cluster: ansible-playbook playbooks/forecast.yml -e @examples/forecast/vars.yml
kueue_baseline: examples/forecast/today.yml
kueue_layout: examples/forecast/shared.yml
# An invented week: long training runs, notebooks in office hours, and a batch every evening.
kueue_history: examples/forecast/week.csv
