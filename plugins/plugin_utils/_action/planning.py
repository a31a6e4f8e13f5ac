"""The options of quota_plan, read into the request for a plan."""

from __future__ import annotations

import time
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from ...module_utils._k8s.finding import Finding
from ...module_utils._k8s.kinds import Obj, Ref, dig
from ...module_utils._k8s.merge_patch import patched
from ...module_utils._k8s.names import LABEL_VALUE
from ...module_utils._k8s.snapshot import Snapshot
from ...module_utils._k8s.wording import option_text
from ...module_utils._kueue.installation import Installation
from .._inputs.desired_state import Desired
from .._inputs.files.locating import Files
from .._inputs.installation import installations_of
from .._inputs.layout_and_manifests import load_desired
from .._inputs.moments import read_at
from .._inputs.scenarios import load_guards, load_scenarios
from .._inputs.snapshots import load_snapshot
from .._inputs.substitutions import Substitutions
from .._inputs.unwritten import unwritten_of
from .._plan.assessment import Request
from .arguments import entries_of

# What every action takes that reads a layout against a cluster or a snapshot.
INPUT_SPEC: dict[str, dict[str, Any]] = {
    "layout": {"type": "raw"},
    "manifests": {"type": "list", "elements": "raw", "default": []},
    "namespace": {"type": "str"},
    "variables": {"type": "dict"},
    "snapshot": {"type": "list", "elements": "raw"},
    "scheduler": {"type": "dict", "default": {}},
    "at": {"type": "raw"},
}
PLAN_SPEC: dict[str, dict[str, Any]] = {
    **INPUT_SPEC,
    "upcoming": {"type": "list", "elements": "dict", "default": []},
    "what_if": {"type": "list", "elements": "raw", "default": []},
    "guards": {"type": "list", "elements": "raw", "default": []},
    "allow": {"type": "list", "elements": "str", "default": []},
    "apply": {"type": "bool", "default": False},
    "fail_on": {"type": "str", "choices": ["invalid", "refused", "unverified"], "default": "invalid"},
    "prune": {"type": "bool", "default": False},
    "retire": {"type": "str", "choices": ["wait", "drain", "hold"], "default": "wait"},
    "pace": {"type": "str", "choices": ["now", "gradual"], "default": "now"},
    "undo_file": {"type": "path"},
    "owner": {"type": "str", "default": "default"},
    "approved_digest": {"type": "str"},
    "wait": {"type": "bool", "default": True},
    "wait_timeout": {"type": "int", "default": 300},
    "reports": {"type": "list", "elements": "path", "default": []},
    "show": {"type": "bool", "default": True},
    "_parts": {"type": "dict"},
    "_step": {"type": "str"},
    "_first_plan": {"type": "dict"},
    "_rollback": {"type": "bool", "default": False},
}


def time_of(options: Obj) -> tuple[int, list[Finding]]:
    """As of which the input is read, in seconds since the epoch."""
    return read_at(options["at"], int(time.time()))


def written_input(options: Obj, files: Files, snapshot: Snapshot, intended: Installation, at: int) -> Desired:
    """For an action that simulates none of the manifests' jobs."""
    substitutions = Substitutions.of(options, simulates=False)
    desired = load_desired(
        options["layout"], options["manifests"], files, snapshot, intended, at=at, substitutions=substitutions
    )
    desired.findings.extend(substitutions.findings())
    return desired


def request_of(
    options: Obj,
    snapshot: Snapshot,
    of_snapshot: list[Finding],
    files: Files,
    substitutions: Substitutions | None = None,
) -> Request:
    """`substitutions` are given by a caller that has read other manifests with them."""
    substitutions = substitutions or Substitutions.of(options)
    installation, intended, of_scheduler = installations_of(snapshot, options["scheduler"])
    upcoming, of_upcoming = _upcoming(options["upcoming"], snapshot)
    now, of_time = time_of(options)
    with_upcoming = snapshot.changed(put=upcoming)
    desired = load_desired(
        options["layout"], options["manifests"], files, with_upcoming, intended, at=now, substitutions=substitutions
    )
    surroundings, of_surroundings = _surroundings(desired, snapshot)
    unwritten = unwritten_of(desired.skipped, with_upcoming)
    scenarios, of_scenarios = load_scenarios(options["what_if"], files, intended, substitutions)
    guards, of_guards = load_guards(options["guards"])
    return Request(
        snapshot=snapshot,
        installation=unwritten.standing_in(installation),
        intended=unwritten.standing_in(intended),
        desired=desired,
        unwritten=unwritten,
        upcoming=upcoming + surroundings,
        scenarios=scenarios,
        guards=guards,
        findings=[
            *_bad_options(options),
            *of_time,
            *of_snapshot,
            *of_scheduler,
            *of_upcoming,
            *of_surroundings,
            *substitutions.findings(),
            *of_scenarios,
            *of_guards,
        ],
        owner=options["owner"],
        prune=options["prune"],
        retire=options["retire"],
        allow=entries_of(options["allow"]),
        approved_digest=_approved_digest(options),
        live=options["snapshot"] is None,
        now=now,
        gradual=options["pace"] == "gradual",
    )


def _approved_digest(options: Obj) -> str | None:
    """A digest of release 1.0 fits only the first plan of a run, whose own digest then holds the later ones."""
    digest, first = (options["approved_digest"] or "").strip(), options["_first_plan"] or {}
    if digest in first.get("released_digests", ()):
        digest = first["digest"]
    return digest if digest and options["apply"] else None


def _bad_options(options: Obj) -> Iterator[Finding]:
    def bad(option: str, message: str, remedy: str) -> Finding:
        return Finding("invalid-value", "error", option, message, remedy, option)

    if options["apply"] and options["snapshot"] is not None:
        yield bad(
            "apply",
            "A plan made from a snapshot cannot be applied.",
            f"Leave out {option_text('snapshot')}, or set {option_text('apply', 'false')}.",
        )
    if options["apply"] and options["at"] is not None:
        yield bad(
            "at",
            "A plan made as of another time cannot be applied.",
            f"Leave out {option_text('at')}, or set {option_text('apply', 'false')}.",
        )
    if options["pace"] == "gradual" and options["retire"] == "drain":
        yield bad(
            "retire",
            "A drain evicts work, and a gradual move evicts none.",
            f"Use {option_text('retire', 'wait')}, or {option_text('pace', 'now')}.",
        )
    if options["pace"] == "gradual" and options["retire"] == "hold" and (options["prune"] or options["_rollback"]):
        message = "A queue that is only held keeps its quota, so a gradual move could not hand that over."
        yield bad("retire", message, f"Use {option_text('retire', 'wait')}, or {option_text('pace', 'now')}.")
    if options["approved_digest"] is not None and not options["approved_digest"].strip():
        yield bad("approved_digest", "The approved digest is empty.", "Give the digest of the plan that was approved.")
    if not (options["owner"] and LABEL_VALUE.matches(options["owner"])):
        remedy = "Use up to 63 letters, digits, '-', '_' and '.', with a letter or digit at each end."
        yield bad("owner", f'The owner "{options["owner"]}" cannot be the value of a label.', remedy)


def _upcoming(patches: list[Obj], snapshot: Snapshot) -> tuple[list[Obj], list[Finding]]:
    """The snapshot's objects with these merge patches applied. One patch may have several `names`."""
    objects: dict[Ref, Obj] = {}
    findings = []
    for index, patch in enumerate(patches):
        kind, names = str(patch.get("kind")), patch.get("names") or [dig(patch, "metadata", "name")]
        refs = [Ref(kind, "", str(name)) for name in (names if isinstance(names, list) else [names])]
        if kind in ("Node", "ClusterPolicy") and all(map(snapshot.get, refs)):
            for ref in refs:
                obj = patched(objects.get(ref) or snapshot.get(ref), patch)
                objects[ref] = patched(obj, {"names": None, "metadata": {"name": ref.name}})
        elif kind not in snapshot.unreadable:
            message = "Each entry must be a patch of Nodes or of a ClusterPolicy that exist."
            remedy = "Check its `kind` and `metadata.name`."
            findings.append(Finding("invalid-value", "error", "upcoming", message, remedy, f"upcoming[{index}]"))
    checked, faults = _checked(list(objects.values()), "upcoming")
    return checked, findings + faults


def _surroundings(desired: Desired, snapshot: Snapshot) -> tuple[list[Obj], list[Finding]]:
    """Skipped manifests that can stand for a kind of which a snapshot's files have nothing."""
    kinds = ("Node", "DaemonSet", "PriorityClass", "LimitRange", "ResourceQuota", "RuntimeClass")
    if snapshot.served is not None:
        return [], []
    given = [obj for obj in desired.skipped if obj["kind"] in kinds and not snapshot.of(obj["kind"])]
    return _checked(given, "manifests")


def _checked(objects: list[Obj], option: str) -> tuple[list[Obj], list[Finding]]:
    read, findings = load_snapshot(objects, Files())
    checked = [obj for of_kind in read.objects.values() for obj in of_kind.values()]
    return checked, [replace(finding, place=option) for finding in findings]
