#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: usage_info
short_description: Say who has, uses, borrows and waits for which GPUs
version_added: 1.1.0
description:
  - For each team and flavor, it gives the GPUs that are guaranteed, used, borrowed, lent, idle and waited for.
    It also lists the GPUs that are held outside Kueue, and those of dead or cordoned nodes.
  - With O(history) or O(period), it adds each team's GPU-hours and waits. It then looks for a better split of the
    same quota, and tries each one as M(gpuops.kueue.quota_forecast) would.
  - Nothing is written to the cluster.
author: The gpuops.kueue maintainers (!UNKNOWN)
extends_documentation_fragment:
  - gpuops.kueue.connection
  - gpuops.kueue._common.read_only
  - gpuops.kueue._common.action
  - gpuops.kueue._common.reports
  - gpuops.kueue._common.spelling
options:
  snapshot:
    description:
      - A file that M(gpuops.kueue.cluster_info) saved, or other objects, as for M(gpuops.kueue.quota_plan).
        When it is given, no cluster is contacted.
      - If it has finished Workloads, they are a history even without O(period).
    type: list
    elements: raw
  layout:
    description:
      - A layout, as a mapping or a path, from which the teams get their names. Without it, a team has the name of its
        ClusterQueue, less C(-cq).
      - The quota is still the cluster's. The layout's counts only if O(snapshot) is given and has no ClusterQueue.
    type: raw
  baseline:
    description: A layout that stands for today's queues, to report on a CSV file alone. No cluster is contacted.
    type: raw
  history:
    description:
      - A folder of snapshots that were saved with their finished Workloads, or a CSV file as for
        M(gpuops.kueue.quota_forecast). Waits come from the file's column C(start), and else from the forecast.
      - Without it, the history is the Workloads that the cluster or the snapshot still has.
    type: str
  period:
    description:
      - The days to report on. Write a month (V(2026-03)), a day, the first and the last of either
        (V(2026-03-02..2026-03-08)), the last whole days (V(7d)), V(last_month), V(this_month) or V(all).
      - With O(history), the default is V(all). Work that crosses an end of the period counts with its part inside.
    type: raw
  time_zone:
    description:
      - The zone, such as V(Europe/Berlin), of the days of O(period) and of the times in O(history) that name none.
      - The default is UTC.
    type: str
  gpu_resources:
    description:
      - The resources to report on. The column C(gpus) of O(history) requests the first.
      - The default is every resource with C(gpu) in its name, NVIDIA's MIG slices, AMD's and Gaudi devices,
        the devices that Kueue maps for DRA, and what a transformation charges for a GPU.
    type: list
    elements: str
    default: []
  suggest:
    description: Whether to run the forecast on a history, and look for a better split.
    type: bool
    default: true
  time_limit:
    description: Seconds after which the search ends with the best split so far.
    type: int
    default: 60
  reports:
    description:
      - Files on the controller to save the result in. The ending gives the format,
        C(.json), C(.csv), C(.md) or C(.html).
      - They are saved in check mode too.
"""

EXAMPLES = r"""
- name: See who has the GPUs now
  gpuops.kueue.usage_info:
    reports: [usage.html]

- name: Report last month, from a folder of snapshots
  gpuops.kueue.usage_info:
    history: snapshots/
    period: last_month
    time_zone: Europe/Berlin
    reports: [month.csv, month.html]
  register: month
  failed_when: month is failed or not month.usage.period.covered
"""

RETURN = r"""
usage:
  description: The figures. Waits are in seconds. An invalid result has only its format, verdict, cluster and findings.
  returned: whenever the cluster or the snapshot could be read
  type: dict
  contains:
    format:
      description: The version of this structure.
      type: int
      sample: 1
    verdict:
      description:
        - A C(summary), and a C(status), which is C(complete), C(partial) (the history has gaps, or part of the cluster
          was not seen) or C(invalid).
      type: dict
    cluster:
      description: As in the result of M(gpuops.kueue.quota_plan).
      type: dict
    has_present:
      description: False if only a layout was given, so that nothing is known of what runs now.
      type: bool
    teams:
      description:
        - One entry for each C(team), C(flavor) and C(resource), with its C(cluster_queue) and C(cohort).
        - The figures are C(nominal), C(guaranteed), C(used), C(borrowed), C(lent), C(idle), C(over_quota) (use that
          nobody's quota covers), C(waiting) and C(waiting_workloads).
          The sum of nominal, borrowed and over_quota is that of used, lent and idle.
        - C(team) is null for a Cohort's own quota. C(cluster_queue) is null for work that reaches no queue,
          and C(flavor) for work that no flavor suits.
      type: list
      elements: dict
    flavors:
      description:
        - The sums for each C(flavor) and C(resource). C(on_nodes) is the sum of C(usable), C(outside_kueue), C(dead)
          and C(cordoned). C(slices) says how many of them are not whole GPUs. What could not be seen is null.
        - Flavors that share a node each count it.
      type: list
      elements: dict
    totals:
      description: The same for each C(resource). Every node counts once.
      type: list
      elements: dict
    outside_kueue:
      description: Each C(job) that holds C(gpus) of a C(resource) on a usable node, and has no Workload.
      type: list
      elements: dict
    unavailable_nodes:
      description: Each C(node) with C(gpus) of a C(resource) in the C(state) C(not_ready), C(unhealthy) or C(cordoned).
        A node is also C(cordoned) while Kubernetes taints it as ailing or draining.
      type: list
      elements: dict
    period:
      description:
        - Null without a history. It has its C(start), C(end), C(length), C(first_day), C(last_day) and C(time_zone),
          and the name of the C(history). C(covered) is false if that has evident gaps.
        - C(teams) has an entry for each C(team) and C(resource), with the same figures for each of its C(flavors).
          C(totals) has one for each resource.
        - The figures are C(workloads), C(gpu_hours), C(share) (of all GPU-hours), C(nominal), C(quota_use),
          C(wait_median), C(wait_p95), C(wait_max) and C(never_started).
          C(simulated_waits) says if they are the forecast's.
        - C(timeline) has the mean number of GPUs in use from each of its C(dates), as C(series) for the largest teams.
      type: dict
    suggestion:
      description:
        - Null without a history, or if O(suggest) is false. It has a C(summary), and the number of splits C(tried).
          C(complete) is false if the search was cut short, and C(doubts) lists what makes the forecast an estimate.
        - If one is C(better), C(quota) has each team's nominal quota C(today) and as C(suggested).
          C(teams) and C(total) then have the forecast's waits under both.
        - In C(quota), C(per_gpu) has the other resources that move with each GPU. C(lowers_lending_limit) is true if
          a lending limit must come down to the new quota. A C(quota) that is too long for the result is left out whole.
      type: dict
    findings:
      description: As in a plan.
      type: list
      elements: dict
    assumptions:
      description: What the figures of the period take for granted.
      type: list
      elements: str
    truncated:
      description:
        - Present if detail was left out to keep the result under 700 kB, with the number of entries for each part.
          O(reports) always see the whole.
      type: dict
"""
