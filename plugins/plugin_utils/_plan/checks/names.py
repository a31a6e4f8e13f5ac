"""Names that lead nowhere, and namespaces that cannot use their queue."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache

from ....module_utils._k8s.finding import Finding
from ....module_utils._k8s.kinds import KUEUE_GROUP, MANAGED_LABEL, PLACEHOLDER_QUEUE, Ref
from ....module_utils._k8s.selectors import requirements_of
from ....module_utils._k8s.wording import listing, nearest
from ....module_utils._kueue.specs import CONFIG_KIND_OF
from ..._explain.explanation import with_nearest
from ..references import CHECK_CONFIG_KINDS
from ..world import World, queue_ref

_IF_MISSING = {
    "ResourceFlavor": ("missing-flavor", "flavor"),
    "AdmissionCheck": ("missing-admission-check", "admission check"),
    "Topology": ("missing-topology", "topology"),
    "ClusterQueue": ("missing-cluster-queue", "ClusterQueue"),
}
_CONSEQUENCE = {
    "ClusterQueue": "the whole queue is inactive and admits nothing, not even on its other flavors",
    "Cohort": "no queue can use that quota",
    "ResourceFlavor": "every queue that lists the flavor is inactive",
    "LocalQueue": "nothing submitted to it is admitted",
}


def dangling_names(world: World) -> Iterator[Finding]:
    missing: dict[tuple[Ref, str], list[str]] = {}
    for target, sources in world.named_by.items():
        if target.kind in _IF_MISSING and _is_missing(target, world):
            for source in sources:
                missing.setdefault((source, target.kind), []).append(target.name)
    described = cache(lambda kind, name: with_nearest(name, world.snapshot.named(kind)))
    existing = cache(lambda kind: _existing(kind, world))
    for (source, kind), names in sorted(missing.items()):
        code, noun = _IF_MISSING[kind]
        absent = listing(described(kind, name) for name in names)
        yield Finding(
            code,
            "error",
            str(source),
            f"{source} names the missing {noun} {absent}, so {_CONSEQUENCE[source.kind]}.",
            f"Correct the name, or add the {kind}.{existing(kind)}",
            extent=dict.fromkeys(names, 1),
        )


def _existing(kind: str, world: World) -> str:
    names = sorted(name for name in world.snapshot.named(kind) if not _is_missing(Ref(kind, "", name), world))
    return f" You can choose from {listing(names, 10)}." if names else " There is none yet."


def unusable_admission_checks(world: World) -> Iterator[Finding]:
    for name, check in sorted(world.simulation.configuration.checks.items()):
        kind, is_used = CONFIG_KIND_OF.get(check.controller), Ref("AdmissionCheck", "", name) in world.named_by
        if kind and is_used and not (check.parameters or check.active):
            message = f"The parameters of AdmissionCheck {name} name no {kind}, so every queue that has it is inactive."
            remedy = f"Give them the API group {KUEUE_GROUP}, the kind {kind} and a name."
            yield Finding("unusable-admission-check", "error", f"AdmissionCheck/{name}", message, remedy)
    for target, sources in world.named_by.items():
        if target.kind in CHECK_CONFIG_KINDS and _is_missing(target, world):
            message = f"{sources[0]} names the missing {target}, so every queue that has the check is inactive."
            yield Finding("unusable-admission-check", "error", str(sources[0]), message, "Correct the name, or add it.")
    for name, status in world.queues.items():
        if status.reason == "AdmissionCheckInactive" or "MultiKueue" in status.reason:
            yield Finding(
                "unusable-admission-check",
                "error",
                f"ClusterQueue/{name}",
                f"ClusterQueue {name} admits nothing, because of its admission checks ({status.reason}).",
                "See that each check's controller runs and reports it Active, or take the check off the queue.",
            )


def cohort_cycles(world: World) -> Iterator[Finding]:
    for name in world.cohort_parents:
        path = world.ancestors(name)
        if world.cohort_parents.get(path[-1]) == name and name == min(path):
            yield Finding(
                "cohort-cycle",
                "error",
                f"Cohort/{name}",
                f"The cohorts {' -> '.join([*path, name])} form a cycle, which stops admission in their whole tree.",
                "Take the parent off the cohort that is meant to be the root.",
                extent={ref.name: 1 for ref, root in world.trees.items() if root.name in path},
            )


def mistyped_cohorts(world: World) -> Iterator[Finding]:
    """Naming a cohort makes it, so a slip of the finger silently puts a queue in a cohort of its own."""
    members = {ref.name: sources for ref, sources in world.named_by.items() if ref.kind == "Cohort"}
    defined = world.snapshot.named("Cohort")
    by_shape: dict[str, list[str]] = {}
    for name in world.cohort_parents:
        for shape in _shapes(name):
            by_shape.setdefault(shape, []).append(name)
    for name, sources in members.items():
        if len(sources) > 1 or name in defined:
            continue
        alike = {other for shape in _shapes(name) for other in by_shape[shape] if _letters(other) != _letters(name)}
        alike |= {other for other in by_shape[_plain(name)] if other != name and _plain(other) == _plain(name)}
        if close := nearest(name, alike):
            yield Finding(
                "lonely-cohort",
                "warning",
                str(sources[0]),
                f'{sources[0]} is alone in the cohort "{name}", so it shares quota with nobody. '
                f'There is also a cohort "{close}".',
                f'Did you mean "{close}"?',
            )


def queues_without_namespaces(world: World) -> Iterator[Finding]:
    for queue, spec in world.queue_specs.items():
        ref = queue_ref(queue)
        namespaces = sorted({source.namespace for source in world.named_by.get(ref, ())})
        if ref.name == PLACEHOLDER_QUEUE:
            continue
        if spec.namespace_selector is None:
            choice = f"select namespace {listing(namespaces)}" if namespaces else "leave it if the queue only lends"
            yield Finding(
                "selects-no-namespace",
                "warning",
                str(ref),
                f"{ref} has no namespaceSelector, and a missing selector matches no namespace. "
                "The queue will report Active and still admit nothing.",
                f"Use namespaceSelector: {{}} for all namespaces, or {choice}.",
            )
            continue
        if left_out := [
            one for one in namespaces if (labels := world.namespace_labels(one)) and not spec.selects(labels)
        ]:
            yield Finding(
                "namespace-not-selected",
                "warning",
                str(ref),
                f"The namespaceSelector of {ref} does not match namespace {listing(left_out)}, "
                "so nothing submitted to its LocalQueue there is admitted.",
                "Label the namespace, or widen the selector.",
                extent=dict.fromkeys(left_out, 1),
            )


def unmanaged_namespaces(world: World) -> Iterator[Finding]:
    opt_in = any(each.key == MANAGED_LABEL for each in requirements_of(world.installation.managed_namespaces))
    for name in sorted({ref.namespace for ref in world.snapshot.of("LocalQueue")}):
        if world.manages(name) is False:
            yield Finding(
                "namespace-not-opted-in",
                "warning",
                f"Namespace/{name}",
                f"Kueue ignores namespace {name}, though it has a LocalQueue: jobs there run outside any quota.",
                f"Label it {MANAGED_LABEL}=true." if opt_in else "Make Kueue's managedJobsNamespaceSelector match it.",
            )


def _is_missing(ref: Ref, world: World) -> bool:
    return ref.kind not in world.snapshot.unreadable and world.snapshot.get(ref) is None


def _plain(name: str) -> str:
    return "".join(filter(str.isalnum, name))


def _letters(name: str) -> str:
    """Cohorts such as rack-1 and rack-2, or team-a and team-b, differ on purpose."""
    return "-".join(word for word in name.rstrip("0123456789").split("-") if len(word) > 1 and not word.isdigit())


def _shapes(name: str) -> set[str]:
    """Two names that are one slip apart share one of these."""
    plain = _plain(name)
    return {plain, *(plain[:index] + plain[index + 1 :] for index in range(len(plain)))}
