# Copyright: The gpuops.kueue maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
name: appwrapper
short_description: Wrap workloads in an AppWrapper, with the right pod sets
version_added: 1.0.0
author: The gpuops.kueue maintainers (!UNKNOWN)
description:
  - Kueue admits all that an AppWrapper holds as one Workload, and charges for the pod counts that it declares.
    This filter works those counts out, so that no pod runs outside the quota.
  - It knows Job, Pod, Deployment, StatefulSet, JobSet, RayCluster, RayJob, PyTorchJob, TFJob, XGBoostJob, PaddleJob,
    MPIJob and LeaderWorkerSet. A LeaderWorkerSet has C(replicas) leaders and C(replicas) times C(size - 1) workers.
  - In any other kind it finds the pod templates. It takes the C(replicas) beside a C(template) if nothing else there
    could multiply them. Otherwise it fails, and names the path that needs an entry in O(counts).
  - Objects without pods, such as a Service, are wrapped as they are.
notes:
  - The AppWrapper controller needs rights over each wrapped kind. See the role C(gpuops.kueue.kueue_appwrapper).
  - An AppWrapper counts the workers of a Ray cluster itself and disregards C(numOfHosts). A plan warns of that.
options:
  _input:
    description: An object, a list of objects, or a C(List). Status, and metadata that a server adds, are left out.
    type: raw
    required: true
  name:
    description: The name of the AppWrapper. By default that of the first object that has pods.
    type: str
  namespace:
    description: The namespace of the AppWrapper, and so of all that it holds. By default that of the objects.
    type: str
  queue:
    description:
      - The LocalQueue. By default the objects' label C(kueue.x-k8s.io/queue-name), which moves to the AppWrapper.
    type: str
  priority_class:
    description:
      - The WorkloadPriorityClass. By default the objects' label C(kueue.x-k8s.io/priority-class), which moves too.
    type: str
  counts:
    description:
      - How many pods come from each pod template, by its path, such as C(template.spec.template).
      - Where several objects have the same path, put C(Kind/name:) before it.
    type: dict
"""

EXAMPLES = r"""
- name: Wrap a LeaderWorkerSet, so that all its replicas start together or not at all
  ansible.builtin.set_fact:
    wrapped: "{{ lookup('ansible.builtin.file', 'lws.yml') | from_yaml | gpuops.kueue.appwrapper(queue='main') }}"

- name: Wrap all the objects of a file, one of them of a kind that does not state its pod count
  ansible.builtin.set_fact:
    wrapped: >-
      {{ lookup('ansible.builtin.file', 'notebook.yml') | from_yaml_all | list
         | gpuops.kueue.appwrapper(name='analysis', namespace='team-a', counts={'template.spec.template': 1}) }}
"""

RETURN = r"""
_value:
  description: The AppWrapper, ready to be created, or to be submitted in a what-if.
  type: dict
"""

from collections.abc import Callable

from ansible.errors import AnsibleFilterError

from ..module_utils._jobs.cursor import MalformedJobError
from ..module_utils._jobs.wrapping import wrap
from ..module_utils._k8s.kinds import Obj


def appwrapper(objects: object, **options: object) -> Obj:
    try:
        return wrap(objects, **options)
    except MalformedJobError as error:
        raise AnsibleFilterError(f"Cannot wrap this in an AppWrapper: {error}. {error.remedy}") from None


class FilterModule:
    def filters(self) -> dict[str, Callable[..., Obj]]:
        return {"appwrapper": appwrapper}
