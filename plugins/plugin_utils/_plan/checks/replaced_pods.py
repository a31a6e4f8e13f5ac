"""Running pods that have a Workload each, as a Deployment's do. A pod that replaces one has to be admitted anew."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from ....module_utils._k8s.finding import Finding
from ....module_utils._k8s.wording import listing
from ....module_utils._kueue.workload import Workload, job_of_key
from ..estimates import touched_queues
from ..rehearsal import Rehearsal
from ..world import Transition, World, queue_ref

_REMEDY = "Move those pods to another queue first, or leave this one open to them."


def replacements_never_admitted(transition: Transition) -> Iterator[Finding]:
    before, after = transition.before, transition.after
    pods = [one for one in before.reserving if one.key.startswith("Pod/") and after is not before]
    touched = touched_queues(transition) if pods else set()
    alike: dict[tuple[object, ...], list[Workload]] = {}
    for pod in pods:
        queue = before.simulation.queue_of(pod.key)
        # What the change evicts is judged as work that waits.
        if queue in touched and pod.key not in after.victims and after.manages(pod.namespace) is not False:
            alike.setdefault((queue, pod.namespace, pod.local_queue, pod.pod_sets), []).append(pod)
    if not alike:
        return
    firsts = [same[0] for same in alike.values()]
    successors = dict(zip(alike, map(_successor, firsts), strict=True))
    # Each world has its own charge for a pod.
    was, will_be = (
        _with(world, [_successor(world.workloads.get(one.key, one)) for one in firsts]) for world in (before, after)
    )
    stuck: dict[str, dict[str, str]] = {}
    for case, successor in successors.items():
        if will_be.simulation.never_admissible(successor.key) and not was.simulation.never_admissible(successor.key):
            why = will_be.explainer.explain(successor.key).message
            stuck.setdefault(str(case[0]), {}).update({pod.key: why for pod in alike[case]})
    for queue, reasons in sorted(stuck.items()):
        yield from _findings(before, queue, reasons)


def _successor(pod: Workload) -> Workload:
    return replace(pod, key=f"{pod.key}/next", admission=None)


def _with(world: World, workloads: list[Workload]) -> World:
    rehearsal = Rehearsal(world)
    rehearsal.add(workloads)
    return rehearsal.world()


def _findings(world: World, queue: str, reasons: dict[str, str]) -> Iterator[Finding]:
    subject, pods = str(queue_ref(queue)), {key: world.snapshot.get(job_of_key(key)) for key in reasons}
    makers = {key: world.work.owners(pod)[-1] for key, pod in pods.items() if pod}
    if replaced := [key for key, maker in makers.items() if maker.kind != "Pod"]:
        jobs = sorted({str(makers[key]) for key in replaced})
        message = (
            f"The pods of {listing(jobs)} run on, but one that replaces them is never admitted. {reasons[replaced[0]]}"
        )
        yield Finding("strands-running-work", "risk", subject, message, _REMEDY).naming(jobs)
    elif world.snapshot.lacks("Pod"):
        reason, *_others = reasons.values()
        message = (
            f"A pod that replaces {listing(reasons)} is never admitted, and the snapshot does not show whether "
            f"anything would make one. {reason}"
        )
        doubt = "the owners of queued pods could not be seen"
        yield Finding("not-judged", "warning", subject, message, _REMEDY, doubt=doubt).naming(reasons)
