---
# ansible-playbook playbooks/site.yml -e @examples/lab/vars.yml -e @examples/addons/vars.yml
kueue_lws_enabled: true
kueue_appwrapper_enabled: true
kueue_viz_enabled: true
