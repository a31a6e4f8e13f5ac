#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: plan_info
short_description: Internal. Read all that the plan of an installation needs
version_added: 1.1.0
description:
  - Takes a snapshot, and works out what each part of an installation would write.
  - It is only for M(gpuops.kueue.quota_plan), and may change in any release.
author: The gpuops.kueue maintainers (!UNKNOWN)
extends_documentation_fragment:
  - gpuops.kueue.connection
  - gpuops.kueue._common.read_only
options:
  parts:
    description: By name, each with its module's C(options).
    type: dict
    required: true
  step:
    description: The first step that is still to come.
    type: str
  plans_queues:
    description: If not, the snapshot is taken only if a part has something to do, and an API that is down is noted.
    type: bool
    default: true
"""

EXAMPLES = r"""
- name: Run a role, whose gate calls this module
  ansible.builtin.include_role:
    name: gpuops.kueue.kueue_gpu_nodes
"""

RETURN = r"""
previews:
  description: The parts' changes and answers, as JSON text.
  returned: success
  type: str
snapshot:
  description: The snapshot, as JSON text.
  returned: with O(plans_queues), or if a part has something to do
  type: str
"""

from typing import Any

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._api import compile_once  # noqa: F401  # pylint: disable=unused-import
from ..module_utils._api.client import Client, compact_json
from ..module_utils._api.module import run_module
from ..module_utils._parts.previewing import Previews
from ..module_utils._parts.steps import entry_of, steps_from
from ..module_utils._snapshot.reading import read_snapshot

ARGUMENT_SPEC: dict[str, dict[str, Any]] = {
    "parts": {"type": "dict", "required": True},
    "step": {"type": "str"},
    "plans_queues": {"type": "bool", "default": True},
}


def work(module: AnsibleModule, client: Client) -> dict[str, Any]:
    client.read_only = True
    options, previews = module.params, Previews(client)
    previews.add(options["parts"], steps_from(options["step"]))
    for warning in previews.warnings:
        module.warn(warning)
    told = {
        name: getattr(previews, name)
        for name in ("answers", "scheduler", "openshift_ai", "uninstalled", "migration", "lost_csv")
    }
    told |= {"changes": list(map(entry_of, previews.changes)), "pending": sorted(previews.pending)}
    if not (options["plans_queues"] or previews.pending):
        return {"previews": compact_json(told)}
    snapshot = read_snapshot(client, despite_outages=not options["plans_queues"])
    return {"previews": compact_json(told), "snapshot": snapshot.text}


def main() -> None:
    run_module(ARGUMENT_SPEC, work, unechoed=("parts",))


if __name__ == "__main__":
    main()
