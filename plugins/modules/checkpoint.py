#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: checkpoint
short_description: Internal. Stop a run with a message that is printed once
version_added: 1.1.0
description:
  - Fails if there is a refusal. Unlike M(ansible.builtin.fail) it needs no condition, so it is never shown as skipped.
  - It never contacts a cluster, and accepts the connection options only so that the action group's defaults apply.
  - It is only for this collection's playbooks and roles, and may change in any release.
author: The gpuops.kueue maintainers (!UNKNOWN)
extends_documentation_fragment:
  - gpuops.kueue.connection
  - gpuops.kueue._common.read_only
options:
  refusal:
    description: Why the run stops. With empty text it goes on.
    type: str
    default: ""
"""

EXAMPLES = r"""
- name: Require a yes
  gpuops.kueue.checkpoint:
    refusal: "{{ '' if confirmed else 'Nothing was written.' }}"
"""

RETURN = ""
