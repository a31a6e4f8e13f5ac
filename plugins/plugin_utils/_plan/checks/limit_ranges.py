"""Work that Kueue admits, and whose pods a LimitRange then refuses. Kueue checks only a part of a LimitRange."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from fractions import Fraction
from typing import NamedTuple

from ....module_utils._k8s.finding import Finding
from ....module_utils._k8s.kinds import Obj, Ref, dig
from ....module_utils._k8s.quantity import QuantityError, amount_of, format_amount, value_of
from ....module_utils._k8s.wording import listing
from ....module_utils._kueue.charging import Exact
from ....module_utils._kueue.limit_ranges import Bounds, exact
from ....module_utils._kueue.pod_sets import PodRules, peak_of
from ....module_utils._kueue.workload import Workload
from ..world import World


class _Amounts(NamedTuple):
    who: str
    requests: Exact
    limits: Exact


def pods_refused(world: World, workloads: Collection[Workload]) -> Iterator[Finding]:
    items: dict[str, list[tuple[Ref, Obj]]] = {}
    for ref, limit_range in sorted(world.snapshot.of("LimitRange").items()):
        for item in dig(limit_range, "spec", "limits") or ():
            if item.get("type") == "Pod" or (item.get("type") == "Container" and item.get("maxLimitRequestRatio")):
                items.setdefault(ref.namespace, []).append((ref, item))
    rules = PodRules.of(world.snapshot, world.installation) if items else PodRules()
    pods = world.snapshot.of("Pod").values() if items else ()
    with_pods = {world.work.workload_of(pod) for pod in pods if pod["metadata"].get("namespace") in items}
    known: dict[tuple[str, int], tuple[Ref, str] | None] = {}
    refused: dict[tuple[Ref, str], list[str]] = {}
    for workload in workloads if items else ():
        namespace = workload.namespace
        # Pods that were made before the LimitRange run on.
        may_run = workload.key in with_pods or not (world.snapshot.lists_pods or workload.key in world.touched)
        if namespace not in items or may_run:
            continue
        for pod_set in (one for one in workload.pod_sets if one.count):
            if (same := (namespace, id(pod_set.pod_spec))) not in known:
                defaults = rules.bounds.get((namespace, "Container")) or Bounds()
                known[same] = _refusal(pod_set.pod_spec, defaults, items[namespace])
            if refusal := known[same]:
                refused.setdefault(refusal, []).append(workload.key)
                break
    for (ref, cause), keys in refused.items():
        state, its = ("are admitted and hold", "their") if keys[1:] else ("is admitted and holds", "its")
        message = f"{listing(keys)} {state} quota, but LimitRange {ref.name} refuses {its} pods: {cause}."
        remedy = "Change the job's requests and limits, or that LimitRange. Kueue does not check this rule."
        yield Finding("blocked-by-limit-range", "warning", str(ref), message, remedy).naming(keys)


def _refusal(pod_spec: Obj, defaults: Bounds, items: list[tuple[Ref, Obj]]) -> tuple[Ref, str] | None:
    starters, runners = (
        [_as_created(one, defaults) for one in pod_spec.get(key) or ()] for key in ("initContainers", "containers")
    )
    has_own = any((pod_spec.get("resources") or {}).values())  # then releases of Kubernetes differ
    pod = [] if has_own else [_whole(pod_spec, starters, runners)]
    for ref, item in items:
        for amounts in pod if item["type"] == "Pod" else (*starters, *runners):
            if cause := next(_broken_rules(amounts, item), None):
                return ref, cause
    return None


def _as_created(container: Obj, defaults: Bounds) -> _Amounts:
    limits, requests = (exact(dig(container, "resources", side)) for side in ("limits", "requests"))
    return _Amounts("a container", defaults.default_requests | limits | requests, defaults.default_limits | limits)


def _whole(pod_spec: Obj, starters: list[_Amounts], runners: list[_Amounts]) -> _Amounts:
    stays = [one.get("restartPolicy") == "Always" for one in pod_spec.get("initContainers") or ()]
    requests = peak_of([one.requests for one in starters], stays, [one.requests for one in runners])
    limits = peak_of([one.limits for one in starters], stays, [one.limits for one in runners])
    return _Amounts("the pod", requests, limits)


def _broken_rules(amounts: _Amounts, item: Obj) -> Iterator[str]:
    who, requests, limits = amounts
    for resource, most in exact(item.get("max")).items() if item["type"] == "Pod" else ():
        if resource not in limits:
            yield f"{who} has no {resource} limit, which a maximum of {_text(resource, most)} calls for"
        elif limits[resource] > most:
            amount = _text(resource, limits[resource])
            yield f"{who} has a {resource} limit of {amount}, above the maximum of {_text(resource, most)}"
    for resource, least in exact(item.get("min")).items() if item["type"] == "Pod" else ():
        if resource not in requests:
            yield f"{who} requests no {resource}, and the minimum is {_text(resource, least)}"
    for resource, ratio in _ratios(item).items():
        request, limit = requests.get(resource), limits.get(resource)
        if not (request and limit):
            yield f"{who} lacks a request or a limit of {resource}, and maxLimitRequestRatio calls for both"
        elif limit > request * ratio:
            yield f"the {resource} limit of {who} is over {float(ratio):g} times its request (maxLimitRequestRatio)"


def _ratios(item: Obj) -> dict[str, Fraction]:
    try:
        return {resource: value_of(ratio) for resource, ratio in (item.get("maxLimitRequestRatio") or {}).items()}
    except (QuantityError, AttributeError, TypeError):  # no server has such a LimitRange
        return {}


def _text(resource: str, nanos: int) -> str:
    return format_amount(resource, amount_of(resource, f"{nanos}n"))
