"""What-if scenarios, step by step."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

from ...module_utils._jobs.jobs import is_job
from ...module_utils._k8s.change import Change
from ...module_utils._k8s.finding import Finding
from ...module_utils._k8s.kinds import WRITTEN_KINDS, Obj, Ref, ref_of
from ...module_utils._k8s.wording import listing, nearest
from ...module_utils._kueue.devices import DEVICE_KINDS
from .._inputs.desired_state import Scenario, Step
from .changes import rehearsed_changes
from .checks.blocked_admission import blocked_keys
from .checks.rollouts import harm_of_rollouts
from .checks.table import of_step
from .cohort_depth import too_deep
from .estimates import unmodelled, unmodelled_for
from .harm import Meter
from .node_steps import StepError, title_of, with_its_nodes
from .outcome import bystanders, differing, outcome_of, state_of
from .rehearsal import Rehearsal
from .topology_table import topology_rows
from .world import Transition, World


class Played(NamedTuple):
    data: Obj
    findings: list[Finding]


def play(scenario: Scenario, meter: Meter, world: World, jobs: Iterable[Obj]) -> Played:
    """`world` is the one after the change, and `jobs` are those of its manifests."""
    subject, steps, errors = f"WhatIf/{scenario.name}", [], []
    applied = list(jobs)
    for number, written in enumerate(scenario.steps, 1):
        step = written
        cohorts = [obj for obj in step.apply if obj["kind"] == "Cohort"]
        places = dict.fromkeys(map(ref_of, cohorts), step.place)
        if cohorts and (refusal := too_deep(world.snapshot.changed(put=cohorts), step.place, places)):
            errors += refusal
            break
        try:
            step = with_its_nodes(written, world.snapshot, meter.start.snapshot)
            transition = _take(step, world)
        except StepError as error:
            cause, remedy = error.args
            errors.append(Finding("invalid-step", "error", subject, f"Step {number}: {cause}", remedy, step.place))
            break
        world = transition.after
        keys = differing(world, meter.start) | world.victims | world.simulated_keys
        keys -= bystanders(world) - {str(ref_of(job)) for job in step.submit}
        findings = of_step(transition, reconfigures=bool(step.apply or step.settings or step.delete))
        rollouts = harm_of_rollouts(step.apply, transition, applied)
        applied += (*step.apply, *step.submit)
        findings += rollouts.findings
        evictions = [meter.described(one, transition.before, world) for one in (*world.evictions, *rollouts.evictions)]
        outcome = outcome_of(world, keys, evictions, findings, unmodelled(transition, keys))
        racks = topology_rows(transition.before, world, changes_only=True)
        restored = _restored(transition, keys)
        steps.append({"step": _title(step), **outcome, "restored": restored, "topology": racks})
        remedy = "Change the queues until this holds, or correct the expectation."
        for miss in _misses(step.expect, transition, outcome):
            message = f"Step {number} ({_title(step)}): {miss}"
            errors.append(Finding("expectation-failed", "error", subject, message, remedy, step.place))
        errors += _estimated(step, f"Step {number} ({_title(step)})", subject, transition)
        errors += _uncounted(step, f"Step {number} ({_title(step)})", subject, restored)
        errors += [replace(one, place=step.place) for one in findings if _bears_on_the_plan(one, step)]
    return Played({"name": scenario.name, "steps": steps}, errors)


def _restored(transition: Transition, listed: set[str]) -> Obj:
    """What the step puts back as the snapshot has it. An outcome lists only what differs from the snapshot."""
    world = transition.after
    keys = differing(world, transition.before) - listed - bystanders(world)
    return {key: state for key in sorted(keys) if (state := state_of(world, key))}


def _bears_on_the_plan(finding: Finding, step: Step) -> bool:
    """A step that could not be played, or whose expectation rests on a doubt, must not pass for a test that held."""
    return finding.code in ("invalid-value", "job-not-simulated") or bool(finding.doubt and step.expect)


def _take(step: Step, world: World) -> Transition:
    rehearsal = Rehearsal(world)
    objects = [obj for obj in step.apply if not is_job(obj)]
    changes = rehearsed_changes(objects, world.snapshot, world.installation.version)
    rehearsal.reconfigure(world.installation.as_stated(step.settings))
    rehearsal.put(objects)
    # All at once: the nodes of a rack fail together, and each deletion copies the rest.
    if nodes := [ref for ref in step.delete if ref.kind == "Node"]:
        changes += [Change("delete", ref, _existing(ref, world), None) for ref in nodes]
        rehearsal.delete(nodes)
    for ref in (ref for ref in step.delete if ref.kind != "Node"):
        if ref.kind in WRITTEN_KINDS or ref.kind in ("PriorityClass", "LimitRange", "ResourceQuota", *DEVICE_KINDS):
            changes.append(Change("delete", ref, _existing(ref, world), None))
            rehearsal.delete([ref])
        else:
            rehearsal.end(one_job(str(ref), world))
    if step.finish:
        rehearsal.end(_admitted(step.finish, world))
    rehearsal.follow_limit_ranges(world.snapshot)
    rehearsal.settle()
    rehearsal.submit(filter(is_job, step.apply))
    if present := rehearsal.submit(step.submit):
        raise StepError(f"{present[0]} is there already.", "Give the job another name, or finish or delete it first.")
    after = rehearsal.foreseen()
    harmed = tuple(eviction for eviction in after.evictions if eviction.victim in world.workloads)
    return Transition(world, after, changes, evictions=() if step.submit or step.finish else harmed)


def _existing(ref: Ref, world: World) -> Obj:
    found = world.snapshot.get(ref)
    if found is None:
        raise StepError(f"There is no {ref} to delete.", _suggestion(str(ref), map(str, world.snapshot.of(ref.kind))))
    return found


def _admitted(name: str, world: World) -> list[str]:
    keys = [key for key in one_job(name, world) if key in world.workloads and world.workloads[key].admission]
    if not keys:
        raise StepError(f"{name} is not admitted, so it cannot finish.", "Use `delete` for a workload that waits.")
    return keys


def one_job(name: str, world: World) -> list[str]:
    known = [*world.workloads, *(key for key, job in world.jobs.items() if not job.submission.workloads)]
    keys = _matching(name, known)
    if not keys:
        raise StepError(f"There is no workload {name}.", _suggestion(name, known))
    if len({key.partition("/")[0] for key in keys}) > 1:
        raise StepError(f"{name} could be {listing(keys)}.", "Give the kind too.")
    return keys


def _matching(name: str, keys: Collection[str]) -> list[str]:
    """The workloads of a job, named with or without its kind."""
    prefix = f"{name}/"
    depth = name.count("/")
    exact = [key for key in keys if depth > 1 and f"{key}/".startswith(prefix)]
    return sorted(exact or [key for key in keys if depth and f"{key.partition('/')[2]}/".startswith(prefix)])


def _suggestion(name: str, known: Iterable[str]) -> str:
    close = nearest(name, known)
    return f"Did you mean {close}?" if close else "Name it as Kind/namespace/name."


def _misses(expect: dict[str, list[str]], transition: Transition, outcome: Obj) -> Iterator[str]:
    """Those that are named must be so. An empty list means that this step leaves nobody so."""
    world, victims = transition.after, {eviction["victim"] for eviction in outcome["evictions"]}
    moved, blocked = differing(world, transition.before), blocked_keys(world) if expect else []
    for wanted, names in expect.items():
        if wanted == "stranded":
            yield from _missed_strandings(names, outcome)
            continue
        if not names:
            left_so = {key for key in moved if outcome["workloads"].get(key, {}).get("state") == wanted}
            left_so |= moved.intersection(blocked) if wanted == "admitted" else set()
            if found := victims if wanted == "evicted" else left_so:
                yield f"nothing was expected to be {wanted}, but this step leaves {listing(sorted(found))} {wanted}."
        for name in names:
            try:
                keys = one_job(name, world)
            except StepError as error:
                yield f"{name} was expected to be {wanted}. {' '.join(error.args)}"
                continue
            if wanted == "evicted" and victims.isdisjoint(keys):
                yield f"{name} was expected to be evicted, and is not."
            for key in keys if wanted != "evicted" else ():
                state = state_of(world, key) or {"state": "without a workload"}
                # What waits only for the pods of others is as good as admitted.
                is_due = wanted == "admitted" and key in blocked and world.workloads[key].admission
                if state["state"] != wanted and not (is_due and is_due.checks_passed):
                    why = f" {state['message']}" if "message" in state else ""
                    yield f"{key} was expected to be {wanted}, but is {state['state']}.{why}"


def _uncounted(step: Step, lead: str, subject: str, restored: Obj) -> Iterator[Finding]:
    """Only a warning, because release 1.0 let such an expectation hold."""
    admitted = [key for key, state in restored.items() if state["state"] == "admitted"]
    if admitted and step.expect.get("admitted") == []:
        message = (
            f"{lead} admits {listing(admitted)} again. `admitted: []` still holds, because it does not count work "
            "that returns to its state in the snapshot."
        )
        remedy = "Name that work under `admitted`, or under `pending` if it must not start."
        yield Finding("ambiguous-value", "warning", subject, message, remedy, step.place)


def _missed_strandings(names: list[str], outcome: Obj) -> Iterator[str]:
    """Work outside Kueue can be stranded too, so names are matched against the findings."""
    findings = (one for one in outcome["findings"] if one["code"] == "strands-running-work")
    stranded = {key for one in findings for key in one.get("workloads", ())}
    if stranded and not names:
        yield f"nothing was expected to be stranded, but this step leaves {listing(sorted(stranded))} stranded."
    yield from (f"{name} was expected to be stranded, and is not." for name in names if not _matching(name, stranded))


def _estimated(step: Step, lead: str, subject: str, transition: Transition) -> Iterator[Finding]:
    """An empty list speaks of all that the step touches."""
    known = transition.before.workloads.keys() | transition.after.workloads.keys() if step.expect else set()
    named = {key for names in step.expect.values() for name in names for key in _matching(name, known)}
    features = unmodelled_for(transition, named) if all(step.expect.values()) else unmodelled(transition, named)
    if features:
        yield Finding(
            "not-judged",
            "warning",
            subject,
            f"{lead}: its `expect` rests on an estimate of {listing(sorted(features))}.",
            "Try this step on a real cluster before you rely on it.",
            step.place,
            doubt=f"an expectation of {subject} rests on an estimate",
        )


def _title(step: Step) -> str:
    if step.nodes:
        return title_of(step.nodes)
    if step.finish:
        return f"finish {step.finish}"
    if step.delete:
        return f"delete {listing(step.delete, 3)}"
    objects = listing([*map(ref_of, step.submit or step.apply), *(["Kueue's settings"] if step.settings else [])], 3)
    return f"submit {objects}" if step.submit else f"apply {objects}"
