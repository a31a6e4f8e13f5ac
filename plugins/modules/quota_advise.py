#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: quota_advise
short_description: Find the moves of quota that meet some goals with least harm
version_added: 1.1.0
description:
  - Searches for other divisions of the nominal quota in O(layout) that get a job admitted, or give a team so much.
    It tries them on the model of Kueue's scheduler, and makes the plan of M(gpuops.kueue.quota_plan) for the best.
  - It returns up to three options, least harm first. That is the GPU-hours lost, then the GPUs evicted,
    then the quota moved.
  - Each flavor's total stays as it is, except where an option hands out GPUs of its nodes that are in no quota,
    and CPU and memory with them.
  - Only bad input fails the task. Nothing is written to the cluster.
author: The gpuops.kueue maintainers (!UNKNOWN)
extends_documentation_fragment:
  - gpuops.kueue.connection
  - gpuops.kueue.inputs
  - gpuops.kueue._common.read_only
  - gpuops.kueue._common.action
  - gpuops.kueue._common.reports
options:
  layout:
    required: true
  goals:
    description:
      - All that is to hold at once. Each is C(admit) or C(guarantee).
      - C(admit) takes a waiting job as C(namespace/name) or C(Kind/namespace/name), a job's manifest,
        or the path of one.
      - C(guarantee) takes a C(team), a C(flavor), and under C(resources) the least nominal quota of each.
    type: list
    elements: raw
    required: true
  protect:
    description:
      - A list of the teams whose quota may not be cut, and of the workloads that may not be evicted.
        A workload is named as for C(admit). A mapping with the lists C(teams) and C(workloads) does too.
    type: raw
  owner:
    description: The owner as which the options are planned. See M(gpuops.kueue.quota_plan).
    type: str
    default: default
  dest:
    description:
      - A folder on the controller in which to save each option's layout, as C(option-1.yml) and so on.
        They keep the comments of O(layout), and replace those of an earlier run.
    type: path
attributes:
  check_mode:
    description: Does the same as a real run, but saves nothing in O(dest).
notes:
  - The search changes the nominal quotas of the layout's teams and cohorts, and no policy. It gives a job only
    flavors that its team lists, whereas a C(guarantee) adds a flavor that the team lacks. It leaves each team what
    its transfers need.
  - CPU and memory follow the GPUs, as far as the job needs them. They come from each giver's share first, and then
    from idle quota. If they are short, their division is searched too. GPUs in no quota bring CPU and memory from
    their nodes, but no more for each GPU than the quotas have.
  - At equal harm, GPUs that are in no quota are used first, and then idle quota. An option under which the job's pods
    would find no node comes last.
  - It tries the likely moves first. If there are few divisions, as for 4 teams and 24 GPUs, it then tries them all.
    Otherwise it tries those near the best, up to a number that depends on the cluster's size. It uses no clock, so
    the same question gets the same answer.
  - The advice is C(complete) if no other move can do less harm. That holds if it tried every move, or if its victims
    are the cheapest that free enough.
  - The advice also names jobs whose end would meet the goals with no change. It points to a coming transfer, and to
    idle GPUs of a flavor that the team does not list.
"""

EXAMPLES = r"""
- name: Get one job running, and leave production alone
  gpuops.kueue.quota_advise:
    layout: layout.yml
    goals:
      - admit: speech/finetune
      - guarantee: {team: speech, flavor: h100, resources: {nvidia.com/gpu: 16}}
    protect: [production, vision/pretrain]
  register: advised

- name: Take the best option, as running work ends
  gpuops.kueue.quota_plan:
    layout: "{{ advised.advice.options[0].layout }}"
    apply: true
    pace: gradual
    wait_timeout: 7200
"""

RETURN = r"""
advice:
  description: The advice.
  returned: whenever the cluster or the snapshot could be read
  type: dict
  contains:
    format:
      description: The version of this structure.
      type: int
      sample: 1
    verdict:
      description:
        - C(summary) is in words. C(status) is C(advised), C(impossible), C(not_found) (by a search that was cut short)
          or C(invalid).
      type: dict
    cluster:
      description: As in a plan.
      type: dict
    options:
      description:
        - Each has a C(summary), the whole C(layout), its C(diff) against O(layout), and the C(moves) that it makes.
          A move has a C(team) or a C(cohort), or neither for GPUs in no quota, and the quota C(before) and C(after).
        - C(harm) has C(gpus), C(gpu_hours) and C(evictions) as a plan has them, and the workloads that Kueue
          C(may_also_evict) if its timing is other than usual.
        - C(admitted) says where each goal runs. C(wait_for) names jobs whose end meets the goals with no eviction
          under C(pace=gradual), and is null if none has to end or none were found.
        - C(verdict) and C(findings) are those of its plan, and C(allow) is what applying it at once would need.
          C(allow_if_gradual) is what C(pace=gradual) would need.
          C(notes) are sentences on what else to know.
      type: list
      elements: dict
    complete:
      description: False if the search was cut short, so that a move with less harm may exist.
      type: bool
    tried:
      description: How many moves were tried on the model.
      type: int
    wait_for:
      description: Jobs whose end would meet the goals with no change at all. Null if none were found.
      type: list
      elements: str
    notes:
      description:
        - Sentences on what else could meet the goals, such as a transfer that is to come, another flavor, or the quota
          of queues that are not in the layout.
      type: list
      elements: str
    obstacles:
      description: With no option, what is in the way, each with a C(subject), C(reason), C(message) and C(remedy).
      type: list
      elements: dict
    findings:
      description: The errors of the input, as in a plan.
      type: list
      elements: dict
    truncated:
      description: Present if detail was left out to keep the result under 700 kB. O(reports) and O(dest) have all.
      type: dict
files:
  description: The paths of the options' layouts.
  returned: with O(dest)
  type: list
  elements: str
"""
