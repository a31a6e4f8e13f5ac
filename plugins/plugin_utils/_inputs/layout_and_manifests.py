"""The `layout` and `manifests` options, joined into what the user asks for."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from ...module_utils._jobs.jobs import not_simulated
from ...module_utils._jobs.shapes import NotSimulatedError
from ...module_utils._jobs.unknown_kinds import SUBMIT_ITS_PODS
from ...module_utils._k8s.finding import Finding
from ...module_utils._k8s.kinds import (
    DEFAULT_LOCAL_QUEUE,
    NAMESPACE_NAME_LABEL,
    WRITTEN_KINDS,
    Obj,
    Ref,
    labels_of,
    ref_of,
)
from ...module_utils._k8s.selectors import selects
from ...module_utils._k8s.snapshot import Snapshot
from ...module_utils._kueue.installation import Installation
from ...module_utils._kueue.maintenance import closed
from ...module_utils._kueue.releases import features_of, version_text
from ...module_utils._kueue.validation.problems import DUPLICATE, UNSUPPORTED, shortened
from .desired_state import Desired
from .files.documents import Document, Reader
from .files.locating import Files
from .layout.expansion import Defined, LayoutCompiler
from .layout.transfers import with_transfers
from .manifests import ManifestReader, is_for_a_tool
from .substitutions import Substitutions
from .unwritten import settings_manifest

_ALPHA_KINDS = ("Cohort", "Topology")


def load_desired(
    layout: Any,
    manifests: Any,
    files: Files,
    snapshot: Snapshot,
    installation: Installation,
    option: str = "layout",
    at: int = 0,
    substitutions: Substitutions | None = None,
) -> Desired:
    """`at` is the time whose transfers hold, in seconds since the epoch. `substitutions` keep their own findings."""
    desired = Desired(is_complete=True)
    reader = Reader(files, findings=desired.findings)
    definitions = _Definitions(desired, snapshot, installation)

    document = None if layout is None else reader.single(Document.inline(layout, option))
    compiler = document and LayoutCompiler(document, installation.version, desired.findings)
    for defined in compiler.flavors() if compiler else ():
        definitions.add(defined)

    submits = bool(substitutions and substitutions.simulates)
    manifest_reader = ManifestReader(installation.version, desired.findings, submits)
    with_pods = []
    documents = reader.objects(Document.inline(manifests, "manifests"))
    for document in map(substitutions.applied_to, documents) if substitutions else documents:
        if settings := settings_manifest(document.value):
            desired.skipped.append(settings)
            continue
        manifest = None if is_for_a_tool(document.value) else manifest_reader.desired(document)
        if manifest is None:
            continue
        defined = Defined(manifest.ref, manifest.obj, document.place())
        if manifest.use == "written":
            definitions.add(defined)
        elif manifest.use == "job":
            if definitions.claim(defined) and manifest.obj:
                desired.jobs.append(manifest.obj)
        elif manifest.obj:
            desired.skipped.append(manifest.obj)
            with_pods += [defined] * manifest.makes_pods

    for defined in compiler.others(definitions.flavors(), snapshot) if compiler else ():
        definitions.add(defined)
    desired.per_gpu.update(compiler.per_gpu if compiler else {})
    desired.transfers.extend(compiler.transfers() if compiler else ())
    involved = {team for one in desired.transfers for team in (one.giver, one.receiver)}
    for name, team in desired.teams.items() if involved else ():
        if team in involved and (queue := desired.objects.get(Ref("ClusterQueue", "", name))):
            desired.objects[ref_of(queue)] = with_transfers(team, queue, desired.transfers, at)
    if compiler and compiler.under_maintenance:
        altered = list(closed(desired.objects.values(), compiler.under_maintenance, installation.version))
        desired.objects.update((ref_of(obj), obj) for obj in altered)
    desired.findings.extend(_queued_by_default(with_pods, desired, snapshot, installation))
    return desired


def _queued_by_default(
    skipped: list[Defined], desired: Desired, snapshot: Snapshot, installation: Installation
) -> Iterator[Finding]:
    """Their pods name no queue, but the framework Pod puts them into one, or holds them for having none."""
    has_defaults = features_of(installation.version).local_queue_defaulting
    for defined in skipped if "Pod" in (installation.frameworks or ("Pod",)) else ():
        queue = Ref("LocalQueue", defined.ref.namespace, DEFAULT_LOCAL_QUEUE)
        namespace = Ref("Namespace", "", queue.namespace)
        labels = labels_of(snapshot.get(namespace) or {}) | labels_of(desired.objects.get(namespace) or {})
        is_managed = selects(installation.managed_namespaces, labels | {NAMESPACE_NAME_LABEL: namespace.name})
        if has_defaults and (queue in desired.objects or snapshot.get(queue)):
            fate = f"{queue} takes its pods"
        elif is_managed and installation.manage_jobs_without_queue_name:
            fate = "the label policy None holds its pods for naming no queue"
        else:
            continue
        error = NotSimulatedError(f"{fate}, and {defined.ref.kind} is not modelled", SUBMIT_ITS_PODS)
        yield replace(not_simulated(str(defined.ref), error), place=defined.place)


def _missing_kind(ref: Ref, place: str, snapshot: Snapshot, installation: Installation) -> Finding | None:
    """The objection to an object whose kind this Kueue lacks, or will lack once it is installed."""
    served = snapshot.served
    if served is None or ref.kind in served or ref.kind in snapshot.unreadable or ref.kind not in _ALPHA_KINDS:
        return None
    if "ClusterQueue" not in served and features_of(installation.version).red_hat_ships_cohorts_and_topologies:
        return None
    message = f"This cluster's Kueue ({version_text(installation.version)}) has no {ref.kind} objects."
    remedy = "Remove it, or use Red Hat build of Kueue 1.2 or newer."
    if ref.kind == "Cohort":
        remedy += " Queues that name the same cohort share their quota without one."
    return Finding(UNSUPPORTED, "error", str(ref), message, remedy, place)


class _Definitions:
    def __init__(self, desired: Desired, snapshot: Snapshot, installation: Installation) -> None:
        self._desired, self._snapshot, self._installation = desired, snapshot, installation
        self._teams: dict[Ref, str] = {}

    def add(self, defined: Defined) -> None:
        desired, ref = self._desired, defined.ref
        if not ref.name or not self.claim(defined):
            return
        objection = _missing_kind(ref, defined.place, self._snapshot, self._installation)
        if objection:
            desired.findings.append(objection)
        if defined.obj is None or objection:
            desired.invalid.add(ref)
        else:
            desired.objects[ref] = defined.obj
        if defined.team and ref.kind == "ClusterQueue":
            desired.teams[ref.name] = defined.team

    def claim(self, defined: Defined) -> bool:
        """Whether this is the object's first definition."""
        ref, places = defined.ref, self._desired.places
        if ref not in places:
            places[ref], self._teams[ref] = defined.place, defined.team
            return True
        remedy = "Keep one definition."
        if defined.team and self._teams[ref] not in ("", defined.team):
            option = "local_queue" if ref.kind == "LocalQueue" else "cluster_queue"
            remedy = f"Give the team {defined.team} or {self._teams[ref]} another `{option}`."
        elif defined.team and not self._teams[ref]:
            remedy = f"The layout makes it for the team {defined.team}: take it out of the manifests."
        subject = shortened(str(ref))
        message = f"{subject} is defined twice: here and at {places[ref]}."
        # Without a namespace, which is an error of its own, equal names say nothing.
        if ref.namespace or not (ref.kind in WRITTEN_KINDS and WRITTEN_KINDS[ref.kind].namespaced):
            self._desired.findings.append(Finding(DUPLICATE, "error", subject, message, remedy, defined.place))
        return False

    def flavors(self) -> dict[str, Obj | None]:
        desired = self._desired
        defined = {ref.name: desired.objects.get(ref) for ref in desired.places if ref.kind == "ResourceFlavor"}
        return {**self._snapshot.named("ResourceFlavor"), **defined}
