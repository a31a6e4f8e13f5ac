#!/usr/bin/python
# Copyright: The gpuops.kueue maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: workload
short_description: Submit a job to a queue and wait until it is admitted
version_added: 1.0.0
author: The gpuops.kueue maintainers (!UNKNOWN)
description:
  - Creates one job of a kind that Kueue manages, and waits until Kueue admits it. If it does not, the task fails with
    Kueue's own reason, and the job stays in the queue.
  - A job that Kueue would not queue is not created, since it might run outside any quota. That is one whose namespace
    is not opted in, whose framework is off, or whose LocalQueue or priority class is missing. What the account may not
    read is not checked.
  - A job that exists is never changed. It is an error if this module made it from another manifest, or if its labels
    or queue differ.
  - It has no gate. To see whom the job would evict, try it in a what-if of M(gpuops.kueue.quota_plan).
extends_documentation_fragment: [gpuops.kueue.connection, gpuops.kueue._common, gpuops.kueue._common.wait]
attributes:
  check_mode:
    description: Makes the same checks, sends no write, and does not wait.
  diff_mode:
    description: Names the job and its queue. The manifest is not shown, as it may hold secrets.
options:
  definition:
    description: The job's manifest. It needs a name.
    type: dict
  src:
    description: Instead of O(definition), a URL or the path of a file on the host that runs the task.
    type: str
  namespace:
    description: The namespace, in place of the manifest's.
    type: str
  variables:
    description:
      - Values for C(${NAME}) in the manifest. Give a number as a number where the field needs one.
        Inside YAML's braces or brackets, put C(${NAME}) in quotes.
      - A name without a value is an error, except in commands, environment and annotations.
        Write C($${NAME}) to keep C(${NAME}) as text. Without this option, the manifest is sent as it is.
    type: dict
    version_added: 1.1.0
  _default_namespace:
    description: Not part of the public interface. The namespace, if neither O(namespace) nor the manifest gives one.
    type: str
  queue:
    description:
      - The LocalQueue, in place of the manifest's.
      - Where neither names one, it is the namespace's only LocalQueue, or the one called C(default).
    type: str
  priority_class:
    description: The WorkloadPriorityClass, in place of the manifest's.
    type: str
  wait:
    description: Wait until the job is admitted or has finished.
  wait_timeout:
    default: 300
"""

EXAMPLES = r"""
- name: Queue a Ray cluster for team A
  gpuops.kueue.workload:
    src: /srv/jobs/raycluster.yml
    namespace: team-a
    priority_class: dev-priority
"""

RETURN = r"""
job:
  description: The job, as Kind/namespace/name.
  returned: success
  type: str
queue:
  description: Its LocalQueue.
  returned: success
  type: str
state:
  description: V(admitted), V(finished) or V(pending).
  returned: once the job exists, also on failure
  type: str
reason:
  description: In one word, why it waits, how it ended, or why it was not created. Empty once it is admitted.
  returned: once the job exists, or if Kueue would not queue it
  type: str
  sample: NamespaceNotOptedIn
message:
  description: Why it waits, or how it ended, in Kueue's words.
  returned: once the job exists, also on failure
  type: str
workloads:
  description: The names of its Workloads.
  returned: once the job exists, also on failure
  type: list
  elements: str
cluster_queue:
  description: The ClusterQueue in which it holds quota, or null.
  returned: once the job exists, also on failure
  type: str
"""

from typing import Any

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._api import compile_once  # noqa: F401  # pylint: disable=unused-import
from ..module_utils._api.client import Client
from ..module_utils._api.module import run_module
from ..module_utils._k8s.errors import ClusterError
from ..module_utils._k8s.kinds import ref_of
from ..module_utils._submit.checks import queue_of
from ..module_utils._submit.submission import job_of, read_standing, submit, wait_for_admission

ARGUMENT_SPEC = {
    "definition": {"type": "dict"},
    "src": {"type": "str"},
    "namespace": {"type": "str"},
    "variables": {"type": "dict"},
    "_default_namespace": {"type": "str"},
    "queue": {"type": "str"},
    "priority_class": {"type": "str"},
    "wait": {"type": "bool", "default": True},
    "wait_timeout": {"type": "int", "default": 300},
}


def work(module: AnsibleModule, client: Client) -> dict[str, Any]:
    options = module.params
    job, created, warnings = submit(client, job_of(options))
    for warning in warnings:
        module.warn(warning)
    result: dict[str, Any] = {"changed": created, "job": str(ref_of(job)), "queue": queue_of(job)}
    if created and module._diff:
        result["diff"] = {"before": {}, "after": {"job": result["job"], "queue": result["queue"]}}
    if created and module.check_mode:
        return result
    try:
        waits = options["wait"] and not module.check_mode
        standing = wait_for_admission(client, job, options["wait_timeout"]) if waits else read_standing(client, job)
    except ClusterError as error:
        error.result.update(result)
        raise
    return result | standing.as_result()


def main() -> None:
    one_of = [("definition", "src")]
    unechoed = ("definition", "src", "variables")
    run_module(ARGUMENT_SPEC, work, unechoed=unechoed, required_one_of=one_of, mutually_exclusive=one_of)


if __name__ == "__main__":
    main()
