"""The advice: a pure function of a snapshot, a layout and goals."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import NamedTuple

from ...module_utils._k8s.finding import Finding, errors_in
from ...module_utils._k8s.kinds import Obj
from ...module_utils._k8s.wording import counted, did_you_mean, listing
from .._inputs.desired_state import Desired, Goals
from .._plan.assessment import Request, within_depth
from .._plan.outcome import cluster_of
from . import obstacles
from .hints import hints_of
from .layouts import LayoutSource, with_flavors_of
from .options import Option, option_of
from .outsiders import unused_outside
from .search import MOST_OPTIONS, Search, differing
from .situation import Moves, Situation
from .team_names import how_to_include, no_such_team
from .trials import Trials
from .waiting import without_a_change

FORMAT = 1
_MOST_PLANS = 2 * MOST_OPTIONS
_NO_NODE = ("pod-fits-no-node", "admitted-above-capacity")


class Question(NamedTuple):
    request: Request
    goals: Goals
    source: LayoutSource | None  # None if it could not be read
    load: Callable[[Obj], Desired]  # the input with another layout


class Advice(NamedTuple):
    data: Obj
    errors: list[Finding]
    texts: list[str]  # each option's layout, as a file


def advise(question: Question) -> Advice:
    request, goals, source = within_depth(question.request), question.goals, question.source
    errors = errors_in([*request.findings, *request.desired.findings]) or list(_unknown_names(goals, request))
    if errors or source is None:
        return _advice(request, errors=errors)
    layout = with_flavors_of(source.value, goals.guarantees)
    request = request if layout == source.value else replace(request, desired=question.load(layout))
    if errors := errors_in(request.desired.findings):
        return _advice(request, errors=[replace(one, place=goals.guarantees[0].place) for one in errors])
    situation = Situation(request, goals, layout)
    if situation.findings:
        return _advice(request, errors=situation.findings)
    if ruled_out := list(obstacles.of_guarantees(situation)):
        notes = list(hints_of(situation, is_harmless=False))
        return _advice(request, ruled_out=ruled_out, search={"notes": notes}, caveat=unused_outside(situation))

    trials = Trials(situation)
    ruled_out, is_final = obstacles.of_admissions(situation, trials) if situation.to_admit else ([], False)
    is_complete = is_final or Search(situation, trials).run()
    options, errors = _planned(
        situation, trials, lambda moves: option_of(situation, trials, moves, layout, question.load)
    )
    is_met = bool(options) and not (options[0].trial.victims or options[0].trial.moves)
    wait_for = without_a_change(situation) if situation.to_admit and not (is_met or is_final) else None
    is_harmless = bool(options) and options[0].trial.is_harmless
    notes = list(hints_of(situation, is_harmless, is_met))
    ruled_out = [] if options else list(obstacles.of_protection(situation, trials)) or ruled_out or [_NONE_FOUND]
    texts = [source.text_and_diff(option.data["layout"]) for option in options]
    return _advice(
        request,
        errors=errors,
        options=[
            option.data | {"diff": diff, "notes": option.data["notes"] + notes}
            for option, (_text, diff, notes) in zip(options, texts, strict=True)
        ],
        ruled_out=ruled_out,
        search={"complete": is_complete, "tried": len(trials.tried), "wait_for": wait_for, "notes": notes},
        caveat="" if is_harmless or errors else unused_outside(situation),
    )._replace(texts=[text for text, _diff, _notes in texts])


_NONE_FOUND = {
    "subject": "goals",
    "reason": "NoMoveFound",
    "message": "None of the moves that were tried meets all the goals together.",
    "remedy": "Ask for them one by one, to see which is in the way.",
}


def _planned(
    situation: Situation, trials: Trials, plan: Callable[[Moves], Option]
) -> tuple[list[Option], list[Finding]]:
    """The real plan has the last word. It also knows the victims of a race, and what would make a layout invalid."""
    planned: dict[Moves, Option] = {}
    while unplanned := [one for one in differing(trials.ranked()) if one.moves not in planned]:
        if len(planned) == _MOST_PLANS:
            break
        option = planned[unplanned[0].moves] = plan(unplanned[0].moves)
        trials.tried[option.trial.moves] = option.trial
        if option.errors:
            return [], option.errors
    return [planned[one.moves] for one in differing([one for one in trials.ranked() if one.moves in planned])], []


def _unknown_names(goals: Goals, request: Request) -> Iterator[Finding]:
    flavors = {
        ref.name
        for ref in (*request.desired.objects, *request.snapshot.of("ResourceFlavor"))
        if ref.kind == "ResourceFlavor"
    }
    teams = set(request.desired.teams.values())
    for guarantee in goals.guarantees:
        if guarantee.team not in teams:
            message, outsider = no_such_team(guarantee.team, request, teams)
            remedy = how_to_include(outsider, request) if outsider else "Name one of its teams."
            yield Finding("invalid-value", "error", "goals", message, remedy, f"{guarantee.place}.team")
        for flavor in {flavor for flavor, _resource in guarantee.amounts} - flavors:
            message = f"The layout has no flavor {flavor}{did_you_mean(flavor, flavors)}."
            remedy = "Name one of its flavors."
            yield Finding("invalid-value", "error", "goals", message, remedy, f"{guarantee.place}.flavor")


def _advice(
    request: Request,
    errors: list[Finding] | None = None,
    options: list[Obj] | None = None,
    ruled_out: list[Obj] | None = None,
    search: Obj | None = None,
    caveat: str = "",
) -> Advice:
    data = {
        "format": FORMAT,
        "cluster": cluster_of(request.snapshot, request.intended, request.live),
        "options": options or [],
        "complete": not errors,
        "tried": 0,
        "wait_for": None,
        "notes": [],
        **(search or {}),
        "obstacles": [] if errors else ruled_out or [],
        "findings": [finding.as_data() for finding in errors or ()],
    }
    verdict = _verdict(data)
    return Advice(data | {"verdict": verdict | {"summary": verdict["summary"] + caveat}}, errors or [], [])


def _verdict(advice: Obj) -> Obj:
    if advice["findings"]:
        return {"status": "invalid", "summary": f"{counted(len(advice['findings']), 'error')} to correct."}
    cut_short = "" if advice["complete"] else f" The search was cut short after {counted(advice['tried'], 'move')}"
    if not advice["options"]:
        summary = f"No move of quota was found that meets the goals.{cut_short and f'{cut_short}.'}"
        return {"status": "impossible" if advice["complete"] else "not_found", "summary": summary}
    best = advice["options"][0]
    victims = counted(len(best["harm"]["evictions"]), "workload") if best["harm"]["evictions"] else "nothing"
    summary = f"{counted(len(advice['options']), 'option')}. {best['summary']} That evicts {victims}."
    homeless = {key for one in best["findings"] if one["code"] in _NO_NODE for key in one["workloads"]}
    if goals := sorted(homeless & best["admitted"].keys()):
        summary += f" The pods of {listing(goals)} would find no node."
    return {"status": "advised", "summary": summary + (cut_short and f"{cut_short}, so a better one may exist.")}
