#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: job_info
short_description: Say what one job is doing under Kueue, why, and what can be done
version_added: 1.1.0
description:
  - Gives the job's state and its cause, Kueue's own message, its place in the queue, who is in the way, who evicted it,
    and when it may start. It says what the job's owner can do, and what only an administrator can do.
  - It only reads. The rights of C(kueue-batch-user-role) in the job's namespace are enough. It then goes by Kueue's
    message and the LocalQueue's status, marks that cause as not certain, and says what it could not see.
  - It fails if the name fits no job or several, and lists the candidates. A job that waits fails nothing.
  - The result quotes messages of Kueue, the scheduler, admission checks and the job's warning events.
author: The gpuops.kueue maintainers (!UNKNOWN)
extends_documentation_fragment:
  - gpuops.kueue.connection
  - gpuops.kueue._common.read_only
  - gpuops.kueue._common.action
  - gpuops.kueue._common.reports
  - gpuops.kueue._common.spelling
options:
  job:
    description:
      - The job, as C(NAMESPACE/NAME) or as C(KIND/NAMESPACE/NAME). It must be given.
      - The name of one of its pods or Workloads will do as well.
    type: str
  snapshot:
    description:
      - Files or objects to read in place of a cluster, as for M(gpuops.kueue.quota_plan).
    type: list
    elements: raw
  at:
    description:
      - The time that counts as now, with its zone, such as V(2027-01-11T08:00:00Z). It needs O(snapshot).
      - The default is the time at which the snapshot was saved, or else the present.
    type: raw
  scheduler:
    description: Kueue's settings, where the cluster does not tell them, as for M(gpuops.kueue.quota_plan).
    type: dict
    default: {}
  history:
    description:
      - The path of a CSV file of earlier work, as for M(gpuops.kueue.quota_forecast).
        It says how long work usually runs.
      - Without it, the history is the finished Workloads of the cluster or the snapshot.
    type: str
  time_zone:
    description: The zone, such as V(Europe/Berlin), of the times in O(history) that name none.
    type: str
attributes:
  check_mode:
    description: The same as a real run. O(reports) are written.
seealso:
  - module: gpuops.kueue.doctor
  - module: gpuops.kueue.quota_advise
"""

EXAMPLES = r"""
- name: Say why a job waits
  gpuops.kueue.job_info:
    job: vision/train

- name: Ask a saved snapshot, and save the answer as a page
  gpuops.kueue.job_info:
    job: RayCluster/vision/tune
    snapshot: [snapshot.json]
    reports: [tune.html]
  register: asked
  failed_when: asked is failed or asked.explanation.verdict.status == "blocked"
"""

RETURN = r"""
explanation:
  description: The answer. Times are in UTC. A job with several Workloads is explained by the one that is worst off.
  returned: success
  type: dict
  contains:
    format:
      description: The version of this structure.
      type: int
      sample: 1
    job:
      description: The job's kind, namespace and name.
      type: str
      sample: Job/vision/train
    verdict:
      description:
        - A C(summary), and the job's state as the C(status).
        - That is V(waiting), V(blocked), V(deactivated), V(admitted), V(running), V(stuck), V(stopping), V(finished),
          V(idle), V(no_workload), V(outside_kueue) or V(unknown).
      type: dict
    cause:
      description:
        - Its C(reason) and C(message), and whether it is C(certain).
        - Its C(source) is V(model), V(kueue) for what Kueue has reported, or V(objects) for the job and its pods.
      type: dict
    kueue_message:
      description: Why Kueue gave it no quota at its last try. It is empty if Kueue has said nothing.
      type: str
    kueue_message_of:
      description: The equal job that Kueue tried in its place, if the message is about that one. Otherwise it is null.
      type: str
    queue:
      description:
        - Its C(local_queue), C(cluster_queue) and C(priority). It is null for a job with no unfinished Workload.
        - While it waits, C(position) is its place from 1, C(among) the work of its V(ClusterQueue) or V(LocalQueue).
          C(of) is their number if that is known, and C(ahead) names the first ten that could be seen.
      type: dict
    in_the_way:
      description:
        - A sample of the work that holds what it needs, or that must be admitted first.
        - Each has C(key), C(cluster_queue), C(priority), C(admitted_at), C(ends_by) and C(message).
      type: list
      elements: dict
    not_preempted:
      description: Why Kueue does not evict that work for this job, with one example of each rule.
      type: list
      elements: str
    eviction:
      description:
        - Its last eviction, or null. It has C(at), C(reason), C(by), C(by_queue), C(message) and C(kueue_message).
        - C(count) is the number of all its evictions. What is not known is null.
      type: dict
    start:
      description:
        - When it may start, as C(at) and as a C(message). It is null unless the job has yet to be admitted.
        - The C(basis) is V(limits), V(history) or V(unknown).
      type: dict
    owner_can:
      description: What the job's owner can do.
      type: list
      elements: str
    administrator_can:
      description: What only an administrator can do.
      type: list
      elements: str
    not_seen:
      description: What could not be seen, and would have made this answer better.
      type: list
      elements: str
    notes:
      description: How the name led to the job, where that is not plain.
      type: list
      elements: str
    workloads:
      description: The first hundred of its unfinished Workloads, each with C(key), C(name) and C(has_quota).
      type: list
      elements: dict
    at:
      description: The time that counted as now.
      type: str
    cluster:
      description: Its C(id), C(server) and C(source), and the C(kueue_version) where that is known.
      type: dict
"""

from typing import Any

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._api import compile_once  # noqa: F401  # pylint: disable=unused-import
from ..module_utils._api.client import Client, compact_json
from ..module_utils._api.module import run_module
from ..module_utils._health.job_question import JOB_SPEC, job_named
from ..module_utils._health.job_reading import read_namespace
from ..module_utils._snapshot.reading import read_snapshot


def read_evidence(module: AnsibleModule, client: Client) -> dict[str, Any]:
    """For the action of this name, which explains it."""
    client.read_only = True
    text, _summary = read_snapshot(client, finished=True, despite_outages=True)
    evidence = read_namespace(client, job_named(module.params["job"]).namespace)
    return {"snapshot": text, "evidence": compact_json(evidence)}


def main() -> None:
    run_module(JOB_SPEC, read_evidence)


if __name__ == "__main__":
    main()
