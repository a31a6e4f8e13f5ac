"""The options `goals` and `protect`."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from ...module_utils._k8s.finding import Finding
from ...module_utils._k8s.kinds import Obj
from ...module_utils._k8s.quantity import amount_of
from ...module_utils._kueue.releases import Version
from ...module_utils._kueue.validation.problems import Problem, quoted
from ...module_utils._kueue.validation.scalars import FILLED, IGNORED, NAME, RESOURCE_NAME, Amount
from ...module_utils._kueue.validation.shapes import Field, ListOf, MapOf, Reading, Record, record
from .desired_state import Goals, Guarantee, Named
from .files.documents import ENDINGS, Document, Reader
from .files.locating import Files
from .manifests import ManifestReader
from .substitutions import Substitutions


def _is_one_goal(goal: Obj, version: Version) -> Iterator[Problem]:
    if len(goal) != 1:
        yield Problem((), "must have either `admit` or `guarantee`", "Give one of them, and make a goal of each.")


_GUARANTEE = record(
    team=Field(NAME, "A team of the layout.", required=True),
    flavor=Field(NAME, "The flavor that the quota is in.", required=True),
    resources=Field(MapOf(RESOURCE_NAME, Amount(), 1), "By resource: the least nominal quota.", required=True),
)
_GOALS = ListOf(Record({"admit": Field(IGNORED), "guarantee": Field(_GUARANTEE)}, (_is_one_goal,), keep_empty=True), 1)
_NAMES = ListOf(FILLED)
_PROTECT = record(teams=_NAMES, workloads=_NAMES)


def load_goals(
    goals: Any, protect: Any, files: Files, version: Version, substitutions: Substitutions
) -> tuple[Goals, list[Finding]]:
    reader, document, reading = Reader(files), Document.inline(goals, "goals"), Reading()
    entries = _GOALS.read(goals, (), reading)
    reader.findings += document.findings(reading.problems, "goals")
    read = Goals(protected=_protected(protect, reader))
    for part, entry in zip(document.parts(), entries, strict=True) if not reading.problems else ():
        if guarantee := entry.get("guarantee"):
            amounts = {(guarantee["flavor"], name): amount_of(name, n) for name, n in guarantee["resources"].items()}
            read.guarantees.append(Guarantee(guarantee["team"], amounts, part.place("guarantee")))
        elif isinstance(name := part.value["admit"], str) and not name.lower().endswith(ENDINGS):
            read.admit.append(Named(name.strip(), part.place("admit")))
        else:
            read.jobs.extend(_jobs(part.part("admit"), reader, version, substitutions))
    return read, reader.findings


def _jobs(entry: Document, reader: Reader, version: Version, substitutions: Substitutions) -> list[Obj]:
    known, manifests, jobs = len(reader.findings), ManifestReader(version, reader.findings, submits=True), []
    documents = list(map(substitutions.applied_to, reader.objects(entry)))
    for document in documents:
        manifest = manifests.desired(document)
        if manifest and manifest.use != "job":
            cause = f"is {quoted(manifest.ref.kind)}, which is no job that Kueue manages"
            reader.findings += document.findings([Problem(("kind",), cause, "Give a job or a Workload.")], "goals")
        elif manifest and manifest.obj:
            jobs.append(manifest.obj)
    if not documents and len(reader.findings) == known:
        reader.findings += entry.findings([Problem((), "is empty", "Name a waiting job, or give a manifest.")], "goals")
    return jobs


def _protected(protect: Any, reader: Reader) -> list[Named]:
    """A list of names, text that lists them, or a mapping of `teams` and `workloads`. A workload's has a slash."""
    value = protect.replace(",", " ").split() if isinstance(protect, str) else [] if protect is None else protect
    document, reading = Document.inline(value, "protect"), Reading()
    lists = _PROTECT.read(value, (), reading) if isinstance(value, dict) else {"": _NAMES.read(value, (), reading)}
    for index, name in enumerate(lists.get("workloads") or ()):
        if name and "/" not in name:
            reading.fault(("workloads", index), f"is {quoted(name)}, which has no namespace", "Write namespace/name.")
    reader.findings += document.findings(reading.problems, "protect")
    return [
        Named(name, document.place(*filter(None, [key]), index))
        for key, names in lists.items()
        for index, name in enumerate(names or ())
        if name
    ]
