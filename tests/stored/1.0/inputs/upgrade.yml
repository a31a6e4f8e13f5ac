---
kueue_operator_channel: stable-v1.4
kueue_upgrade_confirm: true
