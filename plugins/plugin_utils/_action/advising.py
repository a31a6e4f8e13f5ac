"""From the options of quota_advise to its question."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from ...module_utils._k8s.finding import Finding
from ...module_utils._k8s.kinds import Obj
from ...module_utils._k8s.snapshot import Snapshot
from .._advice.advice import Question
from .._advice.layouts import LayoutSource
from .._inputs.desired_state import Desired
from .._inputs.files.documents import Document, Reader
from .._inputs.files.locating import MOST_INPUT_BYTES, Files
from .._inputs.goals import load_goals
from .._inputs.installation import installations_of
from .._inputs.layout_and_manifests import load_desired
from .._inputs.substitutions import Substitutions
from .planning import INPUT_SPEC, PLAN_SPEC, request_of

ADVICE_SPEC: dict[str, dict[str, Any]] = {
    **INPUT_SPEC,
    **{name: PLAN_SPEC[name] for name in ("owner", "reports", "show")},
    "layout": {"type": "raw", "required": True},
    "goals": {"type": "list", "elements": "raw", "required": True},
    "protect": {"type": "raw"},
    "dest": {"type": "path"},
}


def question_of(options: Obj, snapshot: Snapshot, of_snapshot: list[Finding], files: Files) -> Question:
    of_a_plan = {name: spec.get("default") for name, spec in PLAN_SPEC.items()} | options
    substitutions, version = Substitutions.of(options), installations_of(snapshot, options["scheduler"])[1].version
    goals, of_goals = load_goals(options["goals"], options["protect"], files, version, substitutions)
    request = request_of(of_a_plan, snapshot, of_snapshot, files, substitutions)

    def load(layout: Obj) -> Desired:
        manifests, afresh = options["manifests"], Substitutions.of(options)
        return load_desired(layout, manifests, files, snapshot, request.intended, at=request.now, substitutions=afresh)

    request = replace(request, findings=[*request.findings, *of_goals])
    return Question(request, goals, _source(options["layout"], files), load)


def _source(layout: Any, files: Files) -> LayoutSource | None:
    """The request has what is wrong with it."""
    document = Reader(files).single(Document.inline(layout, "layout"))
    if document is None or not isinstance(document.value, dict):
        return None
    if not isinstance(layout, str):
        return LayoutSource(document.value)
    return LayoutSource(document.value, layout, files.read(files.find(layout), MOST_INPUT_BYTES))
