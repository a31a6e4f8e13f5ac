"""The undo file: each object that a plan writes, as it was and as the plan leaves it."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

from ...module_utils._k8s.change import Change
from ...module_utils._k8s.content import content_of
from ...module_utils._k8s.diff import FieldChange, changed_fields
from ...module_utils._k8s.finding import Finding
from ...module_utils._k8s.kinds import OWNER_LABEL, Obj, Ref, dig, labels_of, pick, ref_of
from ...module_utils._k8s.quantity import amount_of, format_amount
from ...module_utils._k8s.wording import moment_text, option_text
from ...module_utils._kueue.pauses import is_paused, pause_of, resumed
from ...module_utils._kueue.quotas import nominal_of, with_nominal
from ...module_utils._kueue.releases import Version
from ...module_utils._kueue.specs import FlavorResource
from ...module_utils._kueue.validation.problems import UNREADABLE, Problem
from ...module_utils._kueue.validation.scalars import (
    AMOUNTS,
    FILLED,
    IGNORED,
    LABEL_VALUE,
    TEXT,
    TIMESTAMP,
    WORDS,
    text_of,
)
from ...module_utils._kueue.validation.shapes import Field, ListOf, MapOf, Reading, Record
from .._inputs.bare import bare
from .._inputs.files.documents import Document
from .._inputs.manifests import ManifestReader
from .._plan.approval import sha256_of
from .._plan.plan import Plan

FORMAT = 1
_HEAD = {"apiVersion": "gpuops.kueue/v1", "kind": "Undo"}
_SIDES = ("before", "after")
_ENTRY = Record({**dict.fromkeys(_SIDES, Field(IGNORED)), "owner_before": Field(LABEL_VALUE)})
_FILE = Record(
    {
        **dict.fromkeys((*_HEAD, "format"), Field(IGNORED)),
        "saved_at": Field(TIMESTAMP, required=True),
        "cluster": Field(Record({"id": Field(TEXT), "server": Field(TEXT)}), required=True),
        "owner": Field(LABEL_VALUE, required=True),
        "goal": Field(FILLED, required=True),
        "objects": Field(ListOf(_ENTRY, 1), required=True),
        "other_quota": Field(MapOf(TEXT, AMOUNTS)),
        "evictions": Field(WORDS),
        "other_steps": Field(WORDS),
        "awaiting_quota": Field(WORDS),
    }
)


class Entry(NamedTuple):
    ref: Ref
    before: Obj | None  # None for one that was made
    after: Obj | None  # None for one that was deleted
    owner_before: str
    place: str = ""

    def foreign_fields(self, live: Obj) -> list[FieldChange]:
        """Where it is neither as it was nor as the plan leaves it. A run may have been cut short between the two."""
        one, other = (content_of(side or self.before or self.after or {}) for side in (self.after, self.before))
        ours = [(field.path, field.after) for field in changed_fields(one, other)]
        if not (self.before and self.after):  # a queue is held before it is deleted
            ours += [("spec.stopPolicy", policy) for policy in ("Hold", "HoldAndDrain")]
        found = changed_fields(one, content_of(resumed(live)))
        return [field for field in found if (field.path, field.after) not in ours]

    def spans(self, amounts: Mapping[FlavorResource, int]) -> bool:
        """Whether a move between the two sides could have these nominal quotas on its way."""
        one, other = (nominal_of(side or {}) for side in (self.before, self.after))
        return all(amount >= min(one.get(key, 0), other.get(key, 0)) for key, amount in amounts.items())


class Undo(NamedTuple):
    saved_at: str
    cluster: Obj
    owner: str
    goal: str  # of the input, by which a later run knows that it goes on with this one
    entries: list[Entry]
    other_quota: Obj  # by flavor and resource: all nominal quota of the objects that are not among the entries
    evictions: list[str]  # those that the plan foretold
    other_steps: list[str]  # of site.yml
    awaiting_quota: list[str]  # the objects to which an earlier move had yet to hand over some

    def as_data(self) -> Obj:
        objects = [
            {"before": one.before, "after": one.after, "owner_before": one.owner_before or None} for one in self.entries
        ]
        others = {name: value for name, value in self._asdict().items() if name != "entries"}
        return {**_HEAD, "format": FORMAT, **others, "objects": objects}

    def is_of(self, cluster_id: str) -> bool:
        """Plain files do not say which cluster they stand for."""
        return not (cluster_id and self.cluster.get("id")) or self.cluster["id"] == cluster_id

    def covers(self, later: Undo, changes: Iterable[Change]) -> bool:
        """Whether that run only finishes this one, so that this is still the way back."""
        entries = {entry.ref: entry for entry in self.entries}
        is_between = all(
            one.ref in entries and not (one.before and entries[one.ref].foreign_fields(one.before))
            for one in later.entries
        )
        paused = [(one.ref, resumed(one.before), one.after) for one in changes if one.before and is_paused(one.before)]
        is_moving = bool(paused) and all(
            ref in entries or nominal_of(was) == nominal_of(now or {}) for ref, was, now in paused
        )
        return (self.goal, self.owner) == (later.goal, later.owner) and (is_moving or is_between)


def undo_of(plan: Plan, other_steps: Collection[str]) -> Undo:
    """The pauses of a gradual move are no state to go back to."""
    entries: dict[Ref, Entry] = {}
    for change in plan.changes:
        # Quota that a move has yet to hand over may not have been taken from its giver either.
        before = change.before and bare(with_nominal(resumed(change.before), nominal_of(change.before)))
        after = change.after and bare(resumed(change.after))
        owner = labels_of(change.before or {}).get(OWNER_LABEL, "")
        entries[change.ref] = entries.get(change.ref, Entry(change.ref, before, None, owner))._replace(after=after)
    terms = plan.terms
    altered = [one for one in entries.values() if one.before != one.after or one.owner_before != terms.owner]
    if altered:  # with the queues of a move that was under way, which is then no later change
        moving = {change.ref for change in plan.changes if change.before and is_paused(change.before)}
        moving.update(one.ref for one in altered)
        altered = [one for one in entries.values() if one.ref in moving]
    pauses = {change.ref: pause_of(change.before) for change in plan.changes}
    evictions = sorted({eviction["victim"] for eviction in plan.data["impact"]["evictions"]})
    cluster, goal = pick(plan.data["cluster"], "id", "server"), sha256_of(terms.goal.queues)
    return Undo(
        moment_text(terms.now),
        cluster,
        terms.owner,
        goal,
        altered,
        _other_quota(plan, altered),
        evictions,
        list(other_steps),
        sorted(str(ref) for ref, pause in pauses.items() if pause.nominal and not pause.is_pruned),
    )


def _other_quota(plan: Plan, entries: list[Entry]) -> Obj:
    other: Obj = {}
    quotas = [nominal_of(entry.after or {}) for entry in entries]
    for row in plan.data["capacity"]:
        flavor, name = row["flavor"], row["resource"]
        amount = amount_of(name, row["nominal"]) - sum(one.get((flavor, name), 0) for one in quotas)
        other.setdefault(flavor, {})[name] = format_amount(name, max(amount, 0))
    return other


def read_undo(document: Document, version: Version) -> tuple[Undo | None, list[Finding]]:
    value, reading = document.value, Reading()
    if not isinstance(value, dict) or pick(value, *_HEAD) != _HEAD:
        remedy = f"Give the file that a run with {option_text('undo_file')} has saved."
        return None, _refusal(document, Problem((), "is not an undo file", remedy, UNREADABLE))
    if text_of(value.get("format")) != str(FORMAT):
        cause = f"is {text_of(value.get('format')) or 'missing'}, and this release reads format {FORMAT}"
        return None, _refusal(document, Problem(("format",), cause, "Use the release that saved it.", UNREADABLE))
    fields = _FILE.read(value, (), reading)
    if reading.problems:
        return None, _refusal(document, *reading.problems)
    findings: list[Finding] = []
    reader = ManifestReader(version, findings)
    parts = zip(document.part("objects").parts(), fields["objects"], strict=True)
    entries = list(
        filter(None, (_entry(part, read.get("owner_before") or "", reader, findings) for part, read in parts))
    )
    lists = (fields.get(name) or [] for name in ("evictions", "other_steps", "awaiting_quota"))
    head = (fields["saved_at"], fields["cluster"], fields["owner"], fields["goal"])
    undo = Undo(*head, entries, fields.get("other_quota") or {}, *lists)
    return None if findings else undo, findings


def _entry(part: Document, owner_before: str, reader: ManifestReader, findings: list[Finding]) -> Entry | None:
    known = len(findings)
    sides = {side: reader.desired(part.part(side)) for side in _SIDES if dig(part.value, side) is not None}
    objects = {side: one.obj for side, one in sides.items() if one and one.obj and one.use == "written"}
    refs = set(map(ref_of, objects.values()))
    if len(refs) == 1 and len(objects) == len(sides):
        return Entry(refs.pop(), objects.get("before"), objects.get("after"), owner_before, part.place())
    if len(findings) == known:
        findings += _refusal(part, Problem((), "is not one object that a plan writes", "Use the file as it was saved."))
    return None


def _refusal(document: Document, *problems: Problem) -> list[Finding]:
    return document.findings(problems, "undo_file")
