"""One move as an option: its layout, and what the real plan says of that."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import NamedTuple

from ...module_utils._k8s.capacity import is_accelerator
from ...module_utils._k8s.finding import Finding
from ...module_utils._k8s.kinds import Obj, Ref
from ...module_utils._k8s.quantity import format_amount
from ...module_utils._k8s.wording import listing, moment_text, option_text
from ...module_utils._kueue.specs import FlavorResource
from .._inputs.desired_state import Desired
from .._inputs.layout.transfers import gains_at
from .._plan.assessment import assess
from .._plan.gate import acceptance
from .._plan.gradual.move import risks_that_stay
from .._plan.gradual.offer import EVICTS
from .._plan.outcome import state_of
from .._plan.plan import plan_of
from .._plan.world import Transition
from .following import bare_gpus, unfollowed
from .layouts import Holding, is_percentage, with_named, with_quotas
from .situation import NO_QUOTA, Moves, Situation
from .trials import Trial, Trials, are_admitted, newly_exposed
from .waiting import in_a_gradual_move


class Option(NamedTuple):
    trial: Trial  # as the plan has it
    data: Obj
    errors: list[Finding]


def option_of(
    situation: Situation, trials: Trials, moves: Moves, layout: Obj, load: Callable[[Obj], Desired]
) -> Option:
    moved = _layout(situation, moves, layout)
    desired = load(moved)
    request = replace(situation.request, desired=replace(desired, jobs=situation.request.desired.jobs))
    known = situation.start, situation.baseline
    direct = assess(request, known)
    plan, after = plan_of(direct), direct.transition.after
    trial = trials.judged(moves, direct.transition)
    named = {key for finding in plan.findings if finding.code == EVICTS for key in finding.workloads}
    trial = trial._replace(is_allowed=trial.is_allowed and named.isdisjoint(situation.protected))
    evictions = list({one["victim"]: one for one in reversed(plan.data["impact"]["evictions"])}.values())[::-1]
    harm = situation.meter.loss(trial.victims, direct.transition.before, after).as_data()
    # The goals' jobs are submitted only after the move.
    applied = assess(replace(request, desired=desired), known) if request.desired.jobs != desired.jobs else direct
    staying = risks_that_stay(applied)
    can_wait = trial.succeeds and not any(risk.code == EVICTS for risk in staying)
    must_wait = can_wait and (trial.victims or trial.rank.overdraws)
    data = {
        "summary": _summary(situation, moves),
        "layout": moved,
        "moves": [_row(situation, ref, key, gain) for (ref, key), gain in moves],
        "harm": harm | {"evictions": evictions, "may_also_evict": sorted(named - trial.victims)},
        "admitted": {key: state_of(after, key) for key in situation.to_admit},
        "wait_for": in_a_gradual_move(situation, direct, trial.victims) if must_wait else None,
        "verdict": plan.data["verdict"],
        "findings": [finding.as_data() for finding in plan.findings if not finding.old],
        "allow": list(dict.fromkeys(acceptance(one) for one in plan.findings if one.severity == "risk")),
        "allow_if_gradual": list(dict.fromkeys(map(acceptance, staying))),
        "notes": list(_notes(situation, trial, layout, direct.transition, staying)),
    }
    return Option(trial, data, plan.obstacles(applying=False))


def _holding(situation: Situation, ref: Ref, key: FlavorResource) -> Holding:
    return Holding("teams" if ref.kind == "ClusterQueue" else "cohorts", situation.holders[ref], key)


def _layout(situation: Situation, moves: Moves, layout: Obj) -> Obj:
    """The layout has each team's quota without the transfers that hold, and without what follows its GPUs."""
    # Once a quota is named, only the transfers that name it too move it.
    transfers = [replace(one, following={}) for one in situation.request.desired.transfers]
    transferred, gains = gains_at(transfers, situation.request.now), dict(moves)
    to_name, specs = unfollowed(situation, moves), situation.unmoved.quota_specs
    layout = with_named(layout, {_holding(situation, ref, key): specs[ref].quotas[key] for ref, key in to_name})
    named = [(ref, key) for ref, key in gains if ref != NO_QUOTA and ref not in situation.following.get(key, ())]
    amounts, lent = {}, {}
    for ref, key in (*named, *to_name):
        gain = gains.get((ref, key), 0)
        holding = _holding(situation, ref, key)
        amounts[holding] = (
            situation.nominal[key][ref] + gain - (holding.section == "teams") * transferred[holding.name, key]
        )
        quota = specs[ref].quotas[key]
        # A transfer may have brought the limit down with the quota, from anything up to all of that.
        lent[holding] = amounts[holding] - gain if quota.lending_limit == quota.nominal else quota.lending_limit
    return with_quotas(layout, amounts, lent)


def _row(situation: Situation, ref: Ref, key: FlavorResource, gain: int) -> Obj:
    before, name = situation.nominal[key][ref], situation.holders.get(ref)
    return {
        "team": name if ref.kind == "ClusterQueue" else None,
        "cohort": name if ref.kind == "Cohort" else None,
        "flavor": key[0],
        "resource": key[1],
        "before": format_amount(key[1], before),
        "after": format_amount(key[1], before + gain),
    }


def _summary(situation: Situation, moves: Moves) -> str:
    def named(ref: Ref, key: FlavorResource) -> str:
        if ref == NO_QUOTA:
            return "the GPUs in no quota" if is_accelerator(key[1]) else "what is in no quota"
        return situation.holders[ref] if ref.kind == "ClusterQueue" else f"the cohort {situation.holders[ref]}"

    def side(key: FlavorResource, sign: int) -> str:
        shares = sorted((-gain * sign, named(ref, key)) for (ref, of), gain in moves if of == key and gain * sign > 0)
        return listing(name + f" ({format_amount(key[1], -n)})" * (len(shares) > 1) for n, name in shares)

    to_name = unfollowed(situation, moves)
    keys = {key for (_ref, key), _gain in moves}
    stated = {
        key
        for (ref, key), _gain in moves
        if (ref, key) in to_name or (ref != NO_QUOTA and ref not in situation.following.get(key, ()))
    }
    sentences = []
    for key in sorted(stated, key=lambda key: (not is_accelerator(key[1]), key)):
        amount = format_amount(key[1], sum(gain for (_ref, of), gain in moves if of == key and gain > 0))
        is_whole = key[1].endswith("/gpu")
        what = f"{'GPU' if amount == '1' else 'GPUs'} of {key[0]} quota" if is_whole else f"{key[1]} of {key[0]}"
        sentences.append(f"Move {amount} {what} from {side(key, -1) or named(NO_QUOTA, key)} to {side(key, 1)}.")
    if following := sorted({name for _flavor, name in keys - stated}):
        sentences.append(f"The quota of {listing(following)} follows the GPUs.")
    return " ".join(sentences) or "Move nothing: the layout as it is meets the goals."


def _lapses(situation: Situation, moves: Moves) -> Iterator[str]:
    """A guarantee is of this moment, and a transfer may begin or end soon."""
    transfers, now = situation.request.desired.transfers, situation.request.now
    for (ref, key), amount in situation.guaranteed.items():
        holding = situation.holders[ref], key
        own = situation.nominal[key][ref] + dict(moves).get((ref, key), 0) - gains_at(transfers, now)[holding]
        for moment in sorted({each for one in transfers for each in (one.start, one.end) if each > now}):
            if (left := own + gains_at(transfers, moment)[holding]) < amount:
                quota = f"{format_amount(key[1], left)} {key[1]} of {key[0]}"
                yield f"From {moment_text(moment)} the transfers leave {holding[0]} only {quota}."
                break


def _bare(situation: Situation, moves: Moves) -> Iterator[str]:
    lacking: dict[tuple[str, str], list[str]] = {}
    for ref, (flavor, resource) in bare_gpus(situation, moves):
        lacking.setdefault((situation.holders[ref], flavor), []).append(resource)
    for (team, flavor), resources in lacking.items():
        yield (
            f"{team} then has GPUs of {flavor} and no {' or '.join(resources)} beside them, so its work there has to "
            "borrow that or wait. Add a guarantee of what it needs to the goals."
        )


def _notes(
    situation: Situation, trial: Trial, layout: Obj, transition: Transition, staying: list[Finding]
) -> Iterator[str]:
    after, stepwise = transition.after, transition.stepwise
    if stepwise and not are_admitted([key for key in situation.to_admit if key in stepwise.workloads], stepwise):
        yield (
            "If Kueue acts between the raise and the cut, other work takes the new quota and the goal goes on waiting. "
            f"{option_text('pace', 'gradual')} cuts first."
        )
    if exposed := newly_exposed(situation, transition):
        lasts = any(one.code == "exposes-running-work" and {*exposed} & {*one.workloads} for one in staying)
        way_out = "" if lasts else f" {option_text('pace', 'gradual')} waits for it."
        yield f"It does not evict {listing(exposed)}, but a later submission could.{way_out}"
    yield from _bare(situation, trial.moves)
    yield from _lapses(situation, trial.moves)
    if trial.rank.overdraws:
        yield (
            "Work in another cohort still holds those GPUs, and Kueue will not evict it. "
            f"Apply this with {option_text('pace', 'gradual')}, or pods will find no node."
        )
    for (ref, key), amount in situation.guaranteed.items():
        if (sure := after.queues[ref.name].guaranteed[key]) < amount:
            yield (
                f"{situation.holders[ref]} can count on only {format_amount(key[1], sure)} {key[1]} of {key[0]}, "
                "since it lends the rest and may not take it back. "
                "Give it `reclaim_within_cohort: Any`, or a `lending_limit`."
            )
    if to_name := unfollowed(situation, trial.moves):
        teams = sorted({situation.holders[ref] for ref, _key in to_name})
        names = sorted({key[1] for _ref, key in to_name})
        yield (
            f"The amounts of `per_gpu` do not suit this move, so the layout now names the {listing(names)} of "
            f"{listing(teams)}. That no longer follows the GPUs, in a transfer either."
        )
    holdings = (_holding(situation, ref, key) for (ref, key), _gain in trial.moves if ref != NO_QUOTA)
    if fixed := sorted({holding.name for holding in holdings if is_percentage(layout, holding)}):
        yield f"The percentage of {listing(fixed)} becomes a fixed amount, which no longer follows the nodes."
