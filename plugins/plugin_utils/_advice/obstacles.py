"""What rules the goals out."""

from __future__ import annotations

from collections.abc import Iterator

from ...module_utils._k8s.kinds import Obj
from ...module_utils._k8s.quantity import format_amount
from ...module_utils._k8s.wording import did_you_mean, listing, option_text
from ...module_utils._kueue.specs import FlavorResource
from .._plan.outcome import state_of
from .situation import NO_QUOTA, Situation, Slot, moves_of
from .team_names import how_to_include, place_of
from .trials import Trials, are_admitted


def of_guarantees(situation: Situation) -> Iterator[Obj]:
    for ref, key in situation.guaranteed:
        if ref not in situation.nominal.get(key, ()):
            cause = "its quota lacks that resource, or the flavor is under maintenance"
            meant = did_you_mean(
                key[1], (name for flavor, name in situation.nominal if flavor == key[0] and name != key[1])
            )
            message = f"{situation.holders[ref]} can get no {key[1]}{meant} of {key[0]}: {cause}."
            yield _obstacle(ref, "NotInQuota", message, "List it in the team's quota with 0, or end the maintenance.")
            return
    for key in sorted({key for _ref, key in situation.guaranteed}):
        nominal, wanted = situation.nominal[key], {ref: n for (ref, of), n in situation.guaranteed.items() if of == key}
        total, bound = sum(nominal.values()), sum(situation.least(ref, key) for ref in nominal)
        if bound > total:
            teams = listing(situation.holders[ref] for ref in wanted)
            asked, there, short = (format_amount(key[1], n) for n in (sum(wanted.values()), total, bound - total))
            message = f"{teams} would need {asked} {key[1]} of {key[0]}, which is {short} too many."
            message += f" The layout and the nodes have {there} in all.{_kept(situation, [key])}"
            yield _obstacle(min(wanted), "NotEnoughQuota", message, "Ask for less, protect less, or add nodes.")


def of_admissions(situation: Situation, trials: Trials) -> tuple[list[Obj], bool]:
    """Why each goal waits once its queue has all the quota that may be moved. And whether no search could help."""
    demands, is_whole = situation.demands()
    slots = sorted({slot for demand in demands for slot in demand})
    world = trials.transition(moves_of(_all_to(situation, slots))).after
    obstacles, is_final = [], False
    for key in (key for key in situation.to_admit if not are_admitted([key], world)):
        state = state_of(world, key) or {}
        is_ours = situation.queue_of(key) in situation.holders
        lead = "Even with all the quota that may be moved. " if is_ours else ""
        kept = _kept(situation, [key for _ref, key in slots])
        remedy = state.get("remedy") or "Correct the job."
        if not is_ours and (ref := situation.queue_of(key)) in world.quota_specs:
            lead = f"ClusterQueue {ref.name} is of no team of the layout, so it can get no quota. "
            lead, kept = f"{lead}It is {place_of(ref, situation.request)}. ", ""
            remedy = f"{how_to_include(ref, situation.request)} Then ask again. {state.get('remedy') or ''}".rstrip()
        message = f"{lead}{state.get('message') or 'It gets no Workload.'}{kept}"
        obstacles.append(_obstacle(key, state.get("reason") or "", message, remedy))
        is_alone = is_whole and len({ref for ref, _key in slots}) <= 1
        is_final |= state.get("state") == "ignored" or bool(is_alone and state.get("permanent"))
    return obstacles, is_final


def of_protection(situation: Situation, trials: Trials) -> Iterator[Obj]:
    admitting = [trial for trial in trials.tried.values() if trial.admits]
    if victims := sorted({key for trial in admitting for key in trial.victims & situation.protected}):
        message = f"Each move that meets the goals evicts protected work: {listing(victims)}."
        remedy = (
            f"Ask without protecting it, and apply the option with {option_text('pace', 'gradual')}, which waits "
            "for it to end."
        )
        yield _obstacle("protect", "Protected", message, remedy)
    elif admitting:
        message = "Each move that meets the goals makes workloads evict each other for ever, or fails its plan."
        yield _obstacle("goals", "NoSoundMove", message, "Plan the layout as it is, and mend what that finds.")


def _all_to(situation: Situation, slots: list[Slot]) -> dict[Slot, int]:
    """Several receivers share it evenly."""
    gains = {(ref, key): situation.least(ref, key) - situation.nominal[key][ref] for ref, key in situation.guaranteed}
    gains = {slot: gain for slot, gain in gains.items() if gain > 0}
    for key in {key for _ref, key in slots}:
        nominal, takers = situation.nominal[key], [ref for ref, of in slots if of == key]
        gains |= {(ref, key): situation.least(ref, key) - amount for ref, amount in nominal.items()}
        share, rest = divmod(-sum(gains[ref, key] for ref in nominal), len(takers))
        gains |= {(ref, key): gains[ref, key] + share + (index < rest) for index, ref in enumerate(takers)}
    return gains


def _kept(situation: Situation, keys: list[FlavorResource]) -> str:
    holders = {ref for key in keys for ref in situation.nominal[key] if ref != NO_QUOTA and situation.least(ref, key)}
    names = sorted(situation.holders[ref] for ref in holders - situation.asking)
    return f" The quota of {listing(names)} is protected, or promised in a transfer." if names else ""


def _obstacle(subject: object, reason: str, message: str, remedy: str) -> Obj:
    return {"subject": str(subject), "reason": reason, "message": message, "remedy": remedy}
