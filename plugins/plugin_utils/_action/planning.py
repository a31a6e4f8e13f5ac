"""The options of quota_plan, read into the request for a plan."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from ...module_utils._objects.finding import Finding
from ...module_utils._objects.installation import Installation
from ...module_utils._objects.kinds import Obj, dig, ref_of
from ...module_utils._objects.snapshot import Snapshot
from .._inputs.desired import load_desired
from .._inputs.files import Files
from .._inputs.installation import override, read_installation
from .._inputs.scenarios import load_guards, load_scenarios
from .._plan.plan import Request
from .arguments import entries_of

# What every action takes that reads a layout against a cluster or a snapshot.
INPUT_SPEC: dict[str, dict[str, Any]] = {
    "layout": {"type": "raw"},
    "manifests": {"type": "list", "elements": "raw", "default": []},
    "snapshot": {"type": "list", "elements": "raw"},
    "scheduler": {"type": "dict", "default": {}},
}
PLAN_SPEC: dict[str, dict[str, Any]] = {
    **INPUT_SPEC,
    "upcoming": {"type": "list", "elements": "dict", "default": []},
    "what_if": {"type": "list", "elements": "raw", "default": []},
    "guards": {"type": "list", "elements": "raw", "default": []},
    "allow": {"type": "list", "elements": "str", "default": []},
    "apply": {"type": "bool", "default": False},
    "prune": {"type": "bool", "default": False},
    "retire": {"type": "str", "choices": ["wait", "drain", "hold"], "default": "wait"},
    "owner": {"type": "str", "default": "default"},
    "approved_digest": {"type": "str"},
    "wait": {"type": "bool", "default": True},
    "wait_timeout": {"type": "int", "default": 300},
    "reports": {"type": "list", "elements": "path", "default": []},
    "show": {"type": "bool", "default": True},
}

_LABEL_VALUE = re.compile(r"[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?")


def request_of(options: Obj, snapshot: Snapshot, of_snapshot: list[Finding], files: Files) -> Request:
    installation, intended, of_scheduler = installations_of(snapshot, options["scheduler"])
    upcoming, of_upcoming = _upcoming(options["upcoming"], snapshot)
    desired = load_desired(options["layout"], options["manifests"], files, snapshot.changed(put=upcoming), intended)
    scenarios, of_scenarios = load_scenarios(options["what_if"], files, intended)
    guards, of_guards = load_guards(options["guards"])
    digest = options["approved_digest"]
    return Request(
        snapshot=snapshot,
        installation=installation,
        intended=intended,
        desired=desired,
        upcoming=upcoming,
        scenarios=scenarios,
        guards=guards,
        findings=[*_bad_options(options), *of_snapshot, *of_scheduler, *of_upcoming, *of_scenarios, *of_guards],
        owner=options["owner"],
        prune=options["prune"],
        retire=options["retire"],
        allow=entries_of(options["allow"]),
        approved_digest=digest.strip() if digest and digest.strip() and options["apply"] else None,
        live=options["snapshot"] is None,
    )


def installations_of(snapshot: Snapshot, scheduler: Obj) -> tuple[Installation, Installation, list[Finding]]:
    """As it is, and as it will be. What the cluster does not state is taken to be as intended already."""
    read = read_installation(snapshot)
    intended, findings = override(read, scheduler)
    given = {name: getattr(intended, name) for name in read.assumed}
    return replace(read, **given, assumed=intended.assumed), intended, findings


def _bad_options(options: Obj) -> Iterator[Finding]:
    def bad(option: str, message: str, remedy: str) -> Finding:
        return Finding("invalid-value", "error", option, message, remedy, option)

    if options["apply"] and options["snapshot"] is not None:
        yield bad(
            "apply", "A plan made from a snapshot cannot be applied.", "Leave out `snapshot`, or set `apply: false`."
        )
    if options["approved_digest"] is not None and not options["approved_digest"].strip():
        yield bad("approved_digest", "The approved digest is empty.", "Give the digest of the plan that was approved.")
    if not _LABEL_VALUE.fullmatch(options["owner"]):
        remedy = "Use up to 63 letters, digits, '-', '_' and '.', with a letter or digit at each end."
        yield bad("owner", f'The owner "{options["owner"]}" cannot be the value of a label.', remedy)


def _upcoming(patches: list[Obj], snapshot: Snapshot) -> tuple[list[Obj], list[Finding]]:
    """The snapshot's objects with these merge patches applied."""
    objects: dict[object, Obj] = {}
    findings = []
    for index, patch in enumerate(patches):
        if patch.get("kind") in ("Node", "ClusterPolicy") and isinstance(dig(patch, "metadata", "name"), str):
            ref = ref_of(patch)
            objects[ref] = _merged(objects.get(ref) or snapshot.get(ref), patch)
        else:
            message = "Each entry must be a patch of a Node or a ClusterPolicy."
            remedy = "Give its `kind` and `metadata.name`."
            findings.append(Finding("invalid-value", "error", "upcoming", message, remedy, f"upcoming[{index}]"))
    return list(objects.values()), findings


def _merged(target: Any, patch: Any) -> Any:
    if not isinstance(patch, dict):
        return patch
    base = target if isinstance(target, dict) else {}
    merged = base | {key: _merged(base.get(key), value) for key, value in patch.items()}
    return {key: value for key, value in merged.items() if value is not None}
