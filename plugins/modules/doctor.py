#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: doctor
short_description: Say what is wrong with Kueue on a cluster, and what to do
version_added: 1.0.0
description:
  - Checks the operator, cert-manager, the controller and its webhook, queues, namespaces, jobs, admitted pods and
    OpenShift AI, and says for each pending workload why it waits.
  - It only reads. It fails if something is broken, so it can run on a schedule. Work that waits its turn, queues that
    are held on purpose and pods that are only just starting fail nothing.
  - The result holds no environment values, commands or Secrets. It names an image that cannot be pulled.
author: The gpuops.kueue maintainers (!UNKNOWN)
extends_documentation_fragment:
  - gpuops.kueue.connection
  - gpuops.kueue._common.read_only
  - gpuops.kueue._common.action
  - gpuops.kueue._common.reports
options:
  ignore:
    description:
      - Findings that fail nothing and are listed apart, each as C(code) or C(code:subject).
      - Subjects are queues, namespaces and the like, so an entry outlives the coming and going of jobs.
    type: list
    elements: str
    default: []
  grace_period:
    description: For how many seconds a rollout, a stuck pod or an admission that is due is no error yet.
    type: int
    default: 600
  scheduler:
    description: Kueue's settings, where the cluster does not tell them, as for M(gpuops.kueue.quota_plan).
    type: dict
    default: {}
attributes:
  check_mode:
    description: The same as a real run. O(reports) are written.
seealso:
  - module: gpuops.kueue.quota_plan
"""

EXAMPLES = r"""
- name: Fail if Kueue is broken
  gpuops.kueue.doctor:

- name: Bear with one namespace, and with nodes that take long to arrive
  gpuops.kueue.doctor:
    ignore: ["namespace-without-queue:Namespace/scratch"]
    grace_period: 1800
    reports: [diagnosis.html]
"""

RETURN = r"""
diagnosis:
  description: What was found, also when that fails the task.
  returned: unless an option is wrong or the cluster cannot be reached
  type: dict
  contains:
    format:
      description: The version of this structure.
      type: int
      sample: 1
    verdict:
      description: A C(summary), and the C(status) V(healthy), V(incomplete) or V(broken).
      type: dict
    cluster:
      description: Its C(id) and C(server), and the C(kueue_version) where that is known.
      type: dict
    checks:
      description:
        - Each check's C(name), C(detail) and C(status).
        - A status is V(healthy), V(warning), V(broken), V(ignored), V(none), V(not_installed) or V(unreadable).
      type: list
      elements: dict
    findings:
      description:
        - Errors, then warnings. Each has C(code), C(severity), C(subject), C(message), C(remedy), often C(workloads).
        - C(named_workloads) are those of them that the message names.
      type: list
      elements: dict
    ignored:
      description: The findings that O(ignore) names.
      type: list
      elements: dict
    waiting:
      description:
        - The workloads that are not admitted, grouped by explanation, the largest group first.
        - Each has C(workloads), C(count), C(queue), C(reason), C(message), C(remedy), C(permanent) and C(blockers).
        - C(kueue_message) is what Kueue said at its last try of one of them, if it has said anything.
      type: list
      elements: dict
    truncated:
      description: How many entries of each part were left out to keep the result under 700 kB. A JSON report is whole.
      returned: if any were
      type: dict
"""

from typing import Any

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._api import compile_once  # noqa: F401  # pylint: disable=unused-import
from ..module_utils._api.client import Client, compact_json
from ..module_utils._api.module import run_module
from ..module_utils._health.examination import examine
from ..module_utils._health.symptoms import DOCTOR_SPEC


def read_evidence(module: AnsibleModule, client: Client) -> dict[str, Any]:
    """For the action of this name, which judges it."""
    client.read_only = True
    return {"evidence": compact_json(examine(client))}


def main() -> None:
    run_module(DOCTOR_SPEC, read_evidence)


if __name__ == "__main__":
    main()
