#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: quota_forecast
short_description: Replay a history of work under today's queues and proposed ones
version_added: 1.0.0
description:
  - Plays a history of work through the model of Kueue's scheduler on a simulated clock, once under the baseline and
    once under the proposal. For each team it gives waiting times, preemptions, the GPU-hours lost to them,
    the use of quota, and what is never admitted.
  - The baseline is the cluster, or O(snapshot), or O(baseline). The proposal is the cluster or the snapshot once
    O(layout) and O(manifests) are applied. Jobs in O(manifests) play no part.
  - Nothing is written to the cluster.
author: The gpuops.kueue maintainers (!UNKNOWN)
extends_documentation_fragment:
  - gpuops.kueue.connection
  - gpuops.kueue.inputs
  - gpuops.kueue._common.read_only
  - gpuops.kueue._common.action
  - gpuops.kueue._common.reports
  - gpuops.kueue._common.spelling
options:
  baseline:
    description:
      - A layout to compare with, in the same forms as O(layout). When it is given, no cluster is contacted.
      - With O(snapshot), each of the two layouts is laid over that snapshot.
    type: raw
  history:
    description:
      - The path of a CSV file with one row for each workload. Without it, the history is the finished Workloads of
        the cluster or the snapshot.
      - It may also be a folder of snapshots, as for M(gpuops.kueue.usage_info).
      - The file needs the columns C(arrival); C(duration), or C(start) and C(end); C(team), C(namespace) or C(queue);
        and at least one of C(gpus), C(cpu), C(memory) or another resource's name, for each pod.
        C(name), C(pods), C(priority) and C(node_selector) are optional.
    type: str
  time_zone:
    description:
      - The zone, such as V(Europe/Berlin), of the times in O(history) that name none.
      - Without it they are taken as UTC, unless other times name a zone, which is an error.
    type: str
  gpu_resources:
    description: The resources that count as GPUs. The column C(gpus) of O(history) requests the first.
    type: list
    elements: str
    default: [nvidia.com/gpu, amd.com/gpu]
  evicted_work:
    description:
      - What an evicted workload does when it is admitted again.
      - With V(restarts) it starts from the beginning, and what it had run is lost.
      - With V(resumes) it goes on where it stopped, as with perfect checkpoints.
    type: str
    choices: [restarts, resumes]
    default: restarts
  prune:
    description: Whether the proposal is without the objects of O(owner) that the input no longer has.
    type: bool
    default: false
  owner:
    description: Whose objects O(prune) takes out, by the label C(gpuops.kueue/owner).
    type: str
    default: default
  time_limit:
    description: Seconds after which the replay is given up, and the task fails.
    type: int
    default: 900
"""

EXAMPLES = r"""
- name: See what a new layout would have done to the cluster's finished work
  gpuops.kueue.quota_forecast:
    layout: layout.yml
    reports: [forecast.html]

- name: Compare two layouts on a spreadsheet's history, with no cluster
  gpuops.kueue.quota_forecast:
    baseline: today.yml
    layout: shared.yml
    history: march.csv
    date_order: day_first
  register: compared
  failed_when: compared is failed or compared.forecast.total.proposed.never_admitted > 0
"""

RETURN = r"""
forecast:
  description: The forecast. Times are in seconds. An invalid one has only its format, verdict, cluster and findings.
  returned: whenever the cluster or the snapshot could be read
  type: dict
  contains:
    format:
      description: The version of this structure.
      type: int
      sample: 1
    verdict:
      description:
        - A C(summary), and a C(status), which is C(complete), C(estimate) (there is an eviction loop, an unmodelled
          feature or a kind that could not be read) or C(invalid).
      type: dict
    cluster:
      description: As in the result of M(gpuops.kueue.quota_plan).
      type: dict
    history:
      description:
        - Its C(file), its first arrival (C(start)), and the C(period) until all would have ended had nothing waited.
        - For finished Workloads, C(recorded) has the times from creation to last admission as they were on the cluster.
      type: dict
    teams:
      description:
        - For each team its C(name), its number of C(workloads), how many are C(finished_on_both) sides,
          and its figures under C(baseline) and C(proposed).
        - The figures are C(cluster_queue), C(finished), C(never_admitted), C(unfinished) (evicted, and never finished),
          C(wait_median), C(wait_p95), C(wait_max), C(preemptions), C(instant_preemptions) (evictions in the moment of
          admission, which are counted apart), C(gpu_hours), C(gpu_hours_lost), C(gpu_quota),
          C(quota_use) (of GPUs, where 1 is all the nominal quota) and C(use_by_resource).
          A wait without finished work, and a use without quota, are null.
      type: list
      elements: dict
    total:
      description: The same for all work. Each side also has C(span), the time from the first arrival to the last event.
      type: dict
    timeline:
      description:
        - For the C(total) and the 24 most affected C(teams), on each side, the mean number of C(gpus) in use and of
          C(waiting) workloads in each C(step) from the first arrival.
      type: dict
    findings:
      description: As in a plan, and with C(side) where one is about one layout.
      type: list
      elements: dict
    unmodelled:
      description: The features in play that the model lacks.
      type: list
      elements: str
    assumptions:
      description: What the figures take for granted, and how the history was read.
      type: list
      elements: str
    truncated:
      description:
        - Present if detail was left out to keep the result under 700 kB, with the number of entries for each part.
          O(reports) always see the whole forecast.
      type: dict
"""
