#!/usr/bin/python
# Copyright: The gpuops.kueue maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: kueue_config
short_description: Set Kueue's frameworks and scheduling policies
version_added: 1.0.0
author: The gpuops.kueue maintainers (!UNKNOWN)
description:
  - With the Red Hat build, makes or edits the C(Kueue) resource named C(cluster). With upstream Kueue, edits the file
    in its ConfigMap, which loses that file's comments, and restarts the controller.
  - Only what is asked for changes, also against a concurrent writer. Every change restarts Kueue's controller.
  - Refuses what the installed version lacks, and a list of frameworks on which the controller would exit.
  - Waits until a pod with these settings holds Kueue's Lease, and the queues' API is served.
  - If the new pods keep exiting, it fails with their last message and says how to go back.
  - It has no gate. The roles and C(site.yml) first plan what its writes do to running work.
extends_documentation_fragment:
  - gpuops.kueue.connection
  - gpuops.kueue.kueue_settings
  - gpuops.kueue._common
  - gpuops.kueue._common.wait
attributes:
  check_mode:
    description: Reports what would change, and sends no write. On a cluster without Kueue it needs O(operator_version).
  diff_mode:
    description: Shows the settings before and after.
options:
  operator_version:
    description:
      - The version of the Red Hat build that is yet to be installed, such as
        RV(gpuops.kueue.olm_operator#module:version).
      - It counts only in check mode, and with O(wait=false) for a Kueue resource whose operator is gone.
      - Quote it, or YAML reads it as a number.
    type: str
  wait:
    description: Wait until the settings are in force.
  wait_timeout:
    default: 900
notes:
  - Kueue's controller is the Deployment C(kueue-controller-manager), or one that Kueue's labels mark and whose name
    ends in C(controller-manager). Every module finds it in this way.
  - Of several, the one that serves Kueue's webhook counts. An account that may not list webhooks takes the one beside
    the operator, or in a usual namespace.
  - The settings are in the ConfigMap that the controller mounts. If that is malformed, this module refuses to edit
    it, and a plan counts it as not read.
"""

EXAMPLES = r"""
- name: Manage Ray and PyTorch jobs too, with fair sharing
  gpuops.kueue.kueue_config:
    frameworks: [RayCluster, PyTorchJob]
    preemption_policy: FairSharing

- name: Stop managing Deployments, and copy a label to the Workloads
  gpuops.kueue.kueue_config:
    remove_frameworks: [Deployment]
    operator_settings:
      label_keys_to_copy: [example.com/cost-center]
"""

RETURN = r"""
frameworks:
  description: All that Kueue has, or would have.
  returned: success
  type: list
  elements: str
  sample: [BatchJob, RayCluster]
preemption_policy:
  description: The policy in force afterwards.
  returned: success
  type: str
  sample: Classical
label_policy:
  description: The policy in force afterwards.
  returned: success
  type: str
  sample: QueueName
gang_scheduling:
  description: The policy in force afterwards.
  returned: success
  type: str
  sample: Parallel
notes:
  description: The frameworks that were left out or have no controller yet.
  returned: success
  type: list
  elements: str
"""

from typing import Any

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._api import compile_once  # noqa: F401  # pylint: disable=unused-import
from ..module_utils._api.client import Client
from ..module_utils._api.module import run_module
from ..module_utils._install.changes import POLICIES
from ..module_utils._install.configuring import configure
from ..module_utils._install.controller import awaits_operator, installed_build
from ..module_utils._install.frameworks import Build
from ..module_utils._install.options import SETTINGS_SPEC, settings_of
from ..module_utils._install.succession import settings_to_write
from ..module_utils._write.results import diff_entry
from ..module_utils._write.writer import Writer

ARGUMENT_SPEC: dict[str, dict[str, Any]] = {
    **SETTINGS_SPEC,
    "operator_version": {"type": "str"},
    "wait": {"type": "bool", "default": True},
    "wait_timeout": {"type": "int", "default": 900},
}


def work(module: AnsibleModule, client: Client) -> dict[str, Any]:
    options = module.params
    desired, coming = settings_of(options), options["operator_version"]
    is_ahead = client.read_only or (coming and not options["wait"] and awaits_operator(client))
    build = Build.of_operator(coming) if coming and is_ahead else installed_build(client)
    desired = settings_to_write(client, desired, build, options["wait"])
    with Writer(client, options["wait_timeout"], lambda written: {"changed": bool(written)}) as writer:
        done = configure(writer, desired, build, options["wait"])
    for warning in done.warnings:
        module.warn(warning)
    result = {name: getattr(done.new, name) for name in ("frameworks", *POLICIES)}
    result |= {"changed": bool(writer.written), "notes": done.notes}
    if module._diff:
        result["diff"] = diff_entry(done.subject, done.before, done.after)
    return result


def main() -> None:
    run_module(ARGUMENT_SPEC, work)


if __name__ == "__main__":
    main()
