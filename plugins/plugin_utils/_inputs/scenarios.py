"""The `what_if` and `guards` options."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from ...module_utils._k8s.finding import Finding
from ...module_utils._k8s.kinds import KNOWN_KINDS, Obj, Ref, dig
from ...module_utils._k8s.wording import listing
from ...module_utils._kueue.installation import Installation
from ...module_utils._kueue.releases import Version
from ...module_utils._kueue.validation.problems import AMBIGUOUS, Problem, quoted
from ...module_utils._kueue.validation.scalars import FILLED, IGNORED, TEXT
from ...module_utils._kueue.validation.shapes import Field, ListOf, Reading, Record, record
from .desired_state import Guard, Scenario, Step
from .files.documents import Document, Reader
from .files.locating import Files
from .manifests import NAME_A_NAMESPACE, ManifestReader
from .node_steps import NODE_ACTIONS, node_step
from .substitutions import Substitutions
from .unwritten import settings_manifest, stated_settings

_ACTIONS = ("apply", "submit", "finish", "delete", *NODE_ACTIONS)
# Never written, but a what-if may change them.
_SURROUNDINGS = (
    "Node",
    "PriorityClass",
    "LimitRange",
    "ResourceQuota",
    "RuntimeClass",
    "DaemonSet",
    "ClusterPolicy",
    "ResourceClaimTemplate",
    "DeviceClass",
)


def _does_one_thing(step: Obj, version: Version) -> Iterator[Problem]:
    actions = [f"`{action}`" for action in _ACTIONS if action in step]
    if len(actions) > 1:
        yield Problem((), f"has {listing(actions)}", "Make a step of each.")
    elif not actions:
        yield Problem((), "does nothing", f"Give it one of {listing((f'`{one}`' for one in _ACTIONS), len(_ACTIONS))}.")


_EXPECT = Record(dict.fromkeys(("admitted", "pending", "evicted", "stranded"), Field(ListOf(FILLED))), keep_empty=True)
_STEP = Record(
    {**dict.fromkeys(_ACTIONS, Field(IGNORED)), **NODE_ACTIONS, "finish": Field(FILLED), "expect": Field(_EXPECT)},
    (_does_one_thing,),
    keep_empty=True,
)
_SCENARIO = record(name=Field(FILLED, required=True), steps=Field(ListOf(_STEP, least=1), required=True))
_GUARDS = ListOf(record(name=Field(FILLED, required=True), query=Field(FILLED, required=True)), unique="name")
_TARGET = Record(
    {"kind": Field(FILLED, required=True), "name": Field(FILLED, required=True), "namespace": Field(TEXT)},
    others=IGNORED,
)


def load_scenarios(
    what_if: Any, files: Files, installation: Installation, substitutions: Substitutions | None = None
) -> tuple[list[Scenario], list[Finding]]:
    """Those that have no errors. An entry is a scenario, or the path of a file of them."""
    reader, substitutions = Reader(files), substitutions or Substitutions()
    scenarios: list[Scenario] = []
    for document in reader.objects(Document.inline(what_if, "what_if")):
        known, reading = len(reader.findings), Reading()
        entry = _SCENARIO.read(document.value, (), reading)
        if any(entry.get("name") == scenario.name for scenario in scenarios):
            reading.fault(("name",), f"repeats {quoted(entry['name'])}", "Give each scenario its own name.")
        reader.findings += document.findings(reading.problems, "what_if")
        steps = _Steps(reader, ManifestReader(installation.version, reader.findings, submits=True), substitutions)
        read = tuple(
            steps.read(document.part("steps").part(index), fields)
            for index, fields in enumerate(entry.get("steps") or ())
        )
        if steps.are_filled and all(finding.severity == "warning" for finding in reader.findings[known:]):
            scenarios.append(Scenario(entry["name"], read))
    return scenarios, reader.findings


class _Steps:
    def __init__(self, reader: Reader, manifests: ManifestReader, substitutions: Substitutions) -> None:
        self._reader, self._manifests, self._substitutions = reader, manifests, substitutions
        self.are_filled = True

    def read(self, step: Document, fields: Obj) -> Step:
        applied = self._objects(step, fields, "apply")
        objects = [document for document in applied if not settings_manifest(document.value)]
        return Step(
            step.place(),
            apply=tuple(filter(None, map(self._applied, objects))),
            settings={name: value for document in applied for name, value in self._settings(document).items()},
            submit=tuple(filter(None, map(self._submitted, self._objects(step, fields, "submit")))),
            finish=fields.get("finish") or "",
            delete=tuple(filter(None, map(self._deleted, self._objects(step, fields, "delete")))),
            nodes=node_step(fields),
            expect=fields.get("expect") or {},
        )

    def _objects(self, step: Document, fields: Obj, action: str) -> list[Document]:
        if fields.get(action) is None:
            return []
        known = len(self._reader.findings)
        documents = list(map(self._substitutions.applied_to, self._reader.objects(step.part(action))))
        self.are_filled &= not any(document.unfilled for document in documents)
        if not documents and action == "submit" and len(self._reader.findings) == known:
            self._refuse(step, Problem((action,), "is empty", "Give a job, or the path of one."))
        return documents

    def _applied(self, document: Document) -> Obj | None:
        if dig(document.value, "kind") in _SURROUNDINGS:
            return self._manifests.observed(document)
        manifest = self._manifests.desired(document)
        return manifest.obj if manifest and manifest.use != "other" else None

    def _settings(self, document: Document) -> Obj:
        manifest = settings_manifest(document.value)
        settings = stated_settings(manifest) if manifest else {}
        if settings is None:
            self._refuse(document, Problem((), "does not hold valid settings of Kueue", "Correct it."))
        return settings or {}

    def _submitted(self, document: Document) -> Obj | None:
        manifest = self._manifests.desired(document)
        if manifest and manifest.use != "job":
            cause = f"is {quoted(manifest.ref.kind)}, which is no job that Kueue manages"
            self._refuse(document, Problem(("kind",), cause, "Submit a job or a Workload, or use an `apply` step."))
            return None
        return manifest.obj if manifest else None

    def _deleted(self, document: Document) -> Ref | None:
        value, reading = document.value, Reading()
        if isinstance(dig(value, "metadata"), dict):
            value = {"kind": value.get("kind"), **value["metadata"]}
        target = _TARGET.read(value, (), reading)
        if not reading.problems:
            known = KNOWN_KINDS.get(target["kind"])
            if known and not known.namespaced:
                return Ref(target["kind"], "", target["name"])
            if namespace := target.get("namespace") or self._substitutions.namespace:
                return Ref(target["kind"], namespace, target["name"])
            cause = f"names no namespace, and {quoted(target['kind'])} is not a kind known to have none"
            reading.fault((), cause, f"{NAME_A_NAMESPACE} Or else check the kind.", AMBIGUOUS)
        self._refuse(document, *reading.problems)
        return None

    def _refuse(self, document: Document, *problems: Problem) -> None:
        self._reader.findings += document.findings(problems, "what_if")


def load_guards(guards: Any) -> tuple[list[Guard], list[Finding]]:
    document, reading = Document.inline(guards, "guards"), Reading()
    entries = _GUARDS.read([] if guards is None else guards, (), reading)
    faulty = {problem.path[:1] for problem in reading.problems}
    sound = [
        Guard(entry["name"], entry["query"], document.place(index))
        for index, entry in enumerate(entries)
        if (index,) not in faulty
    ]
    return sound, document.findings(reading.problems, "guards")
