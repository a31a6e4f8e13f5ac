#!/usr/bin/python
# Copyright: The gpuops.kueue maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: uninstall
short_description: Remove Kueue, its queues and the operators that were installed for it
version_added: 1.0.0
author: The gpuops.kueue maintainers (!UNKNOWN)
description:
  - Removes, in this order, unfinished work, OpenShift AI's use of Kueue, every queue object, the C(Kueue) resource,
    and the operators or upstream releases, with cert-manager last.
  - Only what this collection installed goes. If Kueue was there before, it stays with all its queues. The operators of
    cert-manager, LeaderWorkerSet and JobSet also stay while something else uses them.
  - After each wait it looks again. It stops if jobs have arrived and O(delete_jobs) is not set, or if what it deleted
    has been made again.
  - This module does not pass the gate, so it knows no risks, C(allow) or digest. The playbook C(gpuops.kueue.uninstall)
    does.
  - It never removes a finalizer or a team's namespace. After a failure, another run does the rest.
extends_documentation_fragment: [gpuops.kueue.connection, gpuops.kueue._common]
attributes:
  check_mode:
    description: Says what would be lost and what stands in the way, sends no write, and needs no O(confirm).
  diff_mode:
    description: Shows what is deleted.
options:
  confirm:
    description: Without this, a run that would remove anything fails and says what.
    type: bool
    default: false
  delete_jobs:
    description:
      - Delete the jobs that have unfinished Workloads. Otherwise they stop the run before it writes.
      - A job is what would make the work again, such as the Deployment of a pod. A CronJob stays, as does an owner of
        a kind that Kueue does not run, and a suspended job that has no Workload. RV(kept) names them.
    type: bool
    default: false
  also:
    description: Operators to remove although this collection did not install them.
    type: list
    elements: str
    choices: [kueue-operator, leader-worker-set, job-set, openshift-cert-manager-operator]
    default: []
  wait_timeout:
    description: Seconds to wait for each kind of object to go.
    type: int
    default: 600
  _planned:
    description: Internal, and not part of the public interface. All that the playbook's plan would delete or strand.
    type: list
    elements: str
notes:
  - The label C(gpuops.kueue/installed) marks what this collection installed.
  - If an installation failed before the Red Hat operator had made its ConfigMap and Secrets, the operator's clean-up
    fails without them. The module then makes empty ones for it to delete.
  - The module also stops if an operator that it is about to remove comes into use during a wait.
"""

EXAMPLES = r"""
- name: See what would be lost
  gpuops.kueue.uninstall:
  check_mode: true
  register: preview

- name: Remove Kueue, and an operator that was installed by hand
  gpuops.kueue.uninstall:
    confirm: true
    also: [kueue-operator]
"""

RETURN = r"""
lost:
  description: What is removed, in sentences. It names what the operator's own clean-up deletes too.
  returned: unless the cluster could not be read
  type: list
  elements: str
kept:
  description: What stays, and why.
  returned: unless the cluster could not be read
  type: list
  elements: str
obstacles:
  description: What would stop a real run before its first write.
  returned: unless the cluster could not be read
  type: list
  elements: str
changes:
  description: What was written, or would be, in order.
  returned: unless the cluster could not be read
  type: list
  elements: str
  sample: [delete LocalQueue/team-a/local-queue]
"""

from typing import Any

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._api import compile_once  # noqa: F401  # pylint: disable=unused-import
from ..module_utils._api.client import Client
from ..module_utils._api.module import run_module
from ..module_utils._install.uninstalling import SURVEY_SPEC, survey, uninstall
from ..module_utils._write.results import summary_of
from ..module_utils._write.writer import Writer

ARGUMENT_SPEC: dict[str, dict[str, Any]] = {
    **SURVEY_SPEC,
    "confirm": {"type": "bool", "default": False},
    "wait_timeout": {"type": "int", "default": 600},
    "_planned": {"type": "list", "elements": "str"},
}


def work(module: AnsibleModule, client: Client) -> dict[str, Any]:
    options = module.params
    removal = survey(client, options["also"], options["delete_jobs"])
    with Writer(client, options["wait_timeout"], lambda written: removal.as_result() | summary_of(written)) as writer:
        if not client.read_only:
            removal.require_go_ahead(options["confirm"])
            if options["_planned"] is not None:
                removal.hold_to(options["_planned"])
        uninstall(writer, removal)
    return removal.as_result() | summary_of(writer.written, module._diff)


def main() -> None:
    run_module(ARGUMENT_SPEC, work, unechoed=("_planned",))


if __name__ == "__main__":
    main()
