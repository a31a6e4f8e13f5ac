"""AppWrappers: the pods that one is charged for, and the pods that it really runs."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace

from ..._k8s.finding import Finding
from ..._k8s.kinds import Obj
from ..._k8s.quantity import format_amount
from ..._k8s.wording import listing
from ..._kueue.pod_sets import PodRules, pod_set_of
from ..._kueue.releases import NEWEST_KUEUE, Version
from ..cursor import Cursor, MalformedJobError
from ..pod_templates import Role
from ..shapes import JobKind, JobShape

API_VERSION = "workload.codeflare.dev/v1beta2"
MOST_POD_SETS = 8

_PATH = re.compile(r"template(\.[^.\[\]]+|\[[0-9]{1,6}\])*")
_STEP = re.compile(r"\.([^.\[\]]+)|\[([0-9]+)\]")
_DEEPEST_TEMPLATE = 20


def shape_of(job: Cursor, version: Version) -> JobShape:
    name, namespace = job["metadata"]["name"].text(), job["metadata"]["namespace"].text()
    roles: list[Role] = []
    objections: list[str] = []
    for component in job["spec"]["components"].required().entries():
        template = component["template"].required()
        if template["kind"].text() == "AppWrapper":
            objections.append(f"{template.path} must not be another AppWrapper")
        if template["metadata"]["namespace"].text() not in ("", namespace):
            objections.append(f"{template.path} must not be in another namespace")
        charged, inferred = _charged_counts(component), inferred_counts(template)
        if inferred and charged != inferred:
            objections.append(f"{component.path}.podSets must be left out, or be {_counts_text(inferred)}")
        for path, count in charged.items():
            roles.append(_as_wrapped(Role.of(f"{name}-{len(roles)}", count, template_at(template, path))))
    if not 0 < len(roles) <= MOST_POD_SETS:
        objections.append(f"it has {len(roles)} pod sets, and needs 1 to {MOST_POD_SETS} in its components' podSets")
    return JobShape(tuple(roles), objections=tuple(objections))


def undercounts(job: Cursor, key: str, rules: PodRules) -> Iterator[Finding]:
    """Kueue trusts the counts that an AppWrapper declares, so pods beyond them run outside any quota."""
    namespace = job["metadata"]["namespace"].text()
    components = job["spec"]["components"].entries()
    charged: Counter[str] = Counter()
    real: Counter[str] = Counter()
    gaps, fixes = [], []
    for component in components:
        template, declared = component["template"], _charged_counts(component)
        running = declared | (real_counts(template) or {})
        for path, count in running.items():
            counted = declared.get(path, 0)
            spec = _as_wrapped(Role.of("", count, template_at(template, path))).spec
            for resource, amount in pod_set_of("", count, spec, rules, namespace).requests:
                charged[resource] += amount * counted
                real[resource] += amount * count
            if counted < count:
                gaps.append(f"{counted} pods for {path} where its {template['kind'].text()} runs {count}")
                fixes.append(
                    f"Give {path} one worker group per host: an AppWrapper does not count numOfHosts."
                    if inferred_counts(template)
                    else f"Declare replicas: {count} for {path} in {component.path}.podSets."
                )
    amounts = [
        _comparison(resource, charged[resource], amount)
        for resource, amount in sorted(real.items())
        if amount > charged[resource]
    ]
    if gaps:
        charge = f" Kueue charges {listing(amounts)}." if amounts else ""
        yield Finding(
            "declared-count-too-low", "warning", key, f"It declares {listing(gaps)}.{charge}", " ".join(fixes)
        )


def real_counts(template: Cursor) -> dict[str, int] | None:
    """The pods that a wrapped object runs, by the path of their template. None for a kind that is not known."""
    kind = _wrapped_kind(template)
    if kind is None or kind.shape_of is None:
        return None
    shape = kind.shape_of(template, NEWEST_KUEUE)
    copies = 1 if shape.replicas is None else shape.replicas
    return {
        "template" + role.path.removeprefix(template.path): role.count * copies
        for role in shape.roles
        if role.path and not role.path.endswith("submitterPodTemplate")
    }


def inferred_counts(template: Cursor) -> dict[str, int]:
    """What an AppWrapper counts by itself. Of a Ray worker group it sees the replicas alone, and takes 1 for none."""
    kind = _wrapped_kind(template)
    if kind is None or not kind.wrapper_infers or template["apiVersion"].text() != kind.api_version:
        return {}
    return {
        path: cursor_at(template, path.removesuffix("template") + "replicas").integer(1)
        if "workerGroupSpecs" in path
        else count
        for path, count in (real_counts(template) or {}).items()
    }


def _wrapped_kind(template: Cursor) -> JobKind | None:
    from ..kinds import job_kind_of  # not at the top, since that table lists this family too

    return None if template["kind"].value == "AppWrapper" else job_kind_of(template.mapping())


def template_at(template: Cursor, path: str) -> Cursor:
    found = cursor_at(template, path) if _PATH.fullmatch(path) else Cursor(None)
    if not _is_pod_template(found.value):
        known = listing(find_templates(template.value))
        remedy = f"Its pod templates are at {known}." if known else "It has no pod template, so it needs no pod set."
        raise MalformedJobError(template.path, f"has no pod template at the path {path!r}", remedy)
    return found


def find_templates(value: object, path: str = "template", depth: int = 0) -> Iterator[str]:
    if _is_pod_template(value):
        yield path
    elif isinstance(value, dict) and depth < _DEEPEST_TEMPLATE:
        for key, child in value.items():
            if depth or key != "status":
                yield from find_templates(child, f"{path}.{key}", depth + 1)
    elif isinstance(value, list) and depth < _DEEPEST_TEMPLATE:
        for index, child in enumerate(value):
            yield from find_templates(child, f"{path}[{index}]", depth + 1)


def _is_pod_template(value: object) -> bool:
    return isinstance(value, dict) and isinstance(value.get("spec"), dict) and "containers" in value["spec"]


def cursor_at(template: Cursor, path: str) -> Cursor:
    at = template
    for key, index in _STEP.findall(path):
        at = at[key] if key else next(iter(at.entries()[int(index) :]), Cursor(None))
    return at


def _charged_counts(component: Cursor) -> dict[str, int]:
    declared: Counter[str] = Counter()
    for entry in component["podSets"].entries():
        declared[entry["path"].required().text()] += entry["replicas"].integer(1)
    return dict(declared) or inferred_counts(component["template"])


def _as_wrapped(role: Role) -> Role:
    """An AppWrapper shows Kueue no RuntimeClass and no pod-level resources, and sidecars as plain init containers."""
    starters = [container | {"restartPolicy": ""} for container in role.spec["initContainers"]]
    hidden: Obj = {"runtimeClassName": "", "resources": {"requests": {}, "limits": {}}, "initContainers": starters}
    return replace(role, spec=role.spec | hidden)


def _counts_text(counts: Mapping[str, int]) -> str:
    return listing(f"{count} for {path}" for path, count in counts.items())


def _comparison(resource: str, charged: int, real: int) -> str:
    """In one unit, since 800m and 1000m are easier to compare than 800m and 1."""
    in_millis = resource == "cpu" and (charged % 1000 or real % 1000)
    low, high = (f"{amount}m" if in_millis else format_amount(resource, amount) for amount in (charged, real))
    return f"{low} {resource} for pods that request {high}"


KINDS = {"AppWrapper": JobKind(API_VERSION, "AppWrapper", shape_of)}
