"""Admission checks that come, go or change under work. What their controllers answer is not modelled."""

from __future__ import annotations

import json
from collections.abc import Iterator
from functools import cache, partial

from ....module_utils._k8s.content import content_of
from ....module_utils._k8s.finding import Finding
from ....module_utils._k8s.kinds import Ref, pick
from ....module_utils._k8s.wording import listing
from ....module_utils._kueue.specs import MULTIKUEUE, PROVISIONING
from ..references import references
from ..world import Transition, World, charged_to, queue_ref

# What a check's answer for a running workload rests on. Kueue drops a ProvisioningRequest that no longer matches these.
_DECISIVE = {
    "AdmissionCheck": ("controllerName", "parameters"),
    "ProvisioningRequestConfig": ("provisioningClassName", "parameters", "managedResources"),
    "MultiKueueCluster": ("clusterSource",),
}


def checked_anew(transition: Transition) -> Iterator[Finding]:
    """Kueue holds running workloads to the queue's checks as they are now, and evicts on Retry or Rejected."""
    before, after = transition.before, transition.after
    if before is after or not (before.snapshot.of("AdmissionCheck") or after.snapshot.of("AdmissionCheck")):
        return
    for queue in sorted(after.running.keys() & before.queue_specs.keys() & after.queue_specs.keys()):
        altered_on = cache(partial(_altered_checks, before, after, queue))
        found = {
            one.key: names
            for one in after.running[queue]
            if (was := before.workloads.get(one.key)) and was.admission and was.admission.checks_passed
            if (names := altered_on(frozenset(flavor for flavor, _resource in charged_to(one))))
        }
        if found:
            yield Finding(
                "exposes-running-work",
                "risk",
                str(queue_ref(queue)),
                f"The admission check {listing(sorted(set().union(*found.values())))} is added, changed or removed "
                f"under running work of ClusterQueue {queue}: {listing(found)}. Its controller takes that work up "
                "anew, and may evict it or give up the capacity that it runs on.",
                "Wait until that work has finished, or put a new check on a new flavor alone, with `onFlavors`.",
            ).naming(found)


def checks_assumed_active(transition: Transition) -> Iterator[Finding]:
    before, after = transition.before, transition.after
    new = after.snapshot.of("AdmissionCheck").keys() - before.snapshot.of("AdmissionCheck").keys()
    busy = set(map(before.simulation.queue_of, before.workloads)) if new else set()
    busy |= {after.simulation.queue_of(key) for key in (after.workloads if new else ())}
    for ref in sorted(new):
        if queues := [user.name for user in after.named_by.get(ref, ()) if user.name in busy]:
            yield Finding(
                "not-judged",
                "warning",
                str(ref),
                f"{ref} is new, and the plan takes it to become active. Until its controller says so, "
                f"ClusterQueue {listing(queues)} admits nothing.",
                "Create the check in one run, and give it to the queues in the next.",
                doubt=f"{ref} is assumed to become active",
            )


def _altered_checks(before: World, after: World, queue: str, flavors: frozenset[str]) -> set[str]:
    was, now = (
        {name for name, only in world.queue_specs[queue].admission_checks.items() if not only or flavors & set(only)}
        for world in (before, after)
    )
    checks = before.simulation.configuration.checks
    # Kueue's own controllers give up what they hold for a workload that loses their check.
    removed = {name for name in was - now if name in checks and checks[name].controller in (MULTIKUEUE, PROVISIONING)}
    refs = (Ref("AdmissionCheck", "", name) for name in was & now)
    changed = {ref.name for ref in refs if set(_grounds(before, ref)) - set(_grounds(after, ref))}
    return (now - was) | removed | changed


def _grounds(world: World, ref: Ref) -> Iterator[tuple[Ref, str]]:
    """The object and all that it names, each with its decisive fields."""
    if obj := world.snapshot.get(ref):
        yield ref, json.dumps(pick(content_of(obj)["spec"], *_DECISIVE.get(ref.kind, ())), sort_keys=True)
        for named in references(obj):
            yield from _grounds(world, named)
