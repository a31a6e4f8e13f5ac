#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: migration
short_description: Internal. Make way for a Kueue that cannot follow the former one in place
version_added: 1.1.0
description:
  - Saves the former Kueue's settings, Cohorts and Topologies on the cluster, stops it, and moves the objects to CRDs
    that the next Kueue can take over. A run that breaks half way is finished by the next one.
  - It has no gate. It is only for the role P(gpuops.kueue.kueue_operator#role), and may change in any release.
author: The gpuops.kueue maintainers (!UNKNOWN)
extends_documentation_fragment: [gpuops.kueue.connection, gpuops.kueue._common]
attributes:
  check_mode:
    description: Lists the writes, and sends none.
  diff_mode:
    description: Shows the fields that change.
options:
  target:
    description: The Kueue that is to run. Without it, what was saved is deleted, which ends the migration.
    type: dict
    suboptions:
      red_hat:
        description: Whether it is the Red Hat build.
        type: bool
        required: true
      kinds:
        description: The kinds whose CRDs it brings in a newer version.
        type: list
        elements: str
        choices: [Cohort, Topology]
        required: true
      operator_waits:
        description: Whether its operator is stuck on the old CRDs already.
        type: bool
        default: false
  later_writes:
    description: Those that start the next Kueue. The account must have their rights before the former one is stopped.
    type: list
    elements: dict
    default: []
  wait_timeout:
    description: Seconds for each wait.
    type: int
    default: 900
"""

EXAMPLES = r"""
- name: Run the role, which calls this module where a migration is needed
  ansible.builtin.include_role:
    name: gpuops.kueue.kueue_operator
"""

RETURN = r"""
changes:
  description: What was written, or would be, in order.
  returned: always
  type: list
  elements: str
"""

from typing import Any

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._api import compile_once  # noqa: F401  # pylint: disable=unused-import
from ..module_utils._api.client import Client
from ..module_utils._api.module import run_module
from ..module_utils._migration.changes import Target
from ..module_utils._migration.migrating import forget, make_way
from ..module_utils._migration.record import KINDS
from ..module_utils._write.results import summary_of
from ..module_utils._write.writer import Writer

ARGUMENT_SPEC: dict[str, dict[str, Any]] = {
    "target": {
        "type": "dict",
        "options": {
            "red_hat": {"type": "bool", "required": True},
            "kinds": {"type": "list", "elements": "str", "choices": list(KINDS), "required": True},
            "operator_waits": {"type": "bool", "default": False},
        },
    },
    "later_writes": {"type": "list", "elements": "dict", "default": []},
    "wait_timeout": {"type": "int", "default": 900},
}


def work(module: AnsibleModule, client: Client) -> dict[str, Any]:
    with Writer(client, module.params["wait_timeout"]) as writer:
        if target := module.params["target"]:
            make_way(writer, Target(**target), module.params["later_writes"])
        else:
            forget(writer)
    return summary_of(writer.written, module._diff)


def main() -> None:
    run_module(ARGUMENT_SPEC, work)


if __name__ == "__main__":
    main()
