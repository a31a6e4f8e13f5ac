"""A gradual move that is under way, and a change that ends it too soon."""

from __future__ import annotations

from collections.abc import Collection, Iterator

from ....module_utils._k8s.finding import Finding
from ....module_utils._k8s.kinds import ref_of
from ....module_utils._k8s.quantity import format_amount
from ....module_utils._k8s.wording import listing, option_text
from ....module_utils._kueue.pauses import pause_of, paused_in
from ..world import Transition, World, charged_to, queue_ref

_GO_ON = f"Go on with {option_text('pace', 'gradual')}, which waits for that work."


def pauses_in_words(preemption: Collection[str], borrowing: Collection[str], admission: Collection[str]) -> str:
    """Sentences with a space before each, or nothing. Each argument names ClusterQueues."""
    borrow = "borrow more of the resources that move. Quota that a queue receives is its own, and needs no borrowing"
    paused = {"preempt": preemption, "admit anything": admission, borrow: borrowing}
    sentences = [f"{listing(names)} cannot {what}." for what, names in paused.items() if names]
    return f" Until the move ends, {' Also, '.join(sentences)}" if sentences else ""


def unfinished_moves(world: World) -> Iterator[Finding]:
    pauses = {ref_of(obj): pause_of(obj) for obj in paused_in(world.snapshot)}
    if not pauses:
        return
    since = min((pause.since for pause in pauses.values() if pause.since), default="a time that is not recorded")
    named = (
        [ref.name for ref in sorted(pauses) if getattr(pauses[ref], what)]
        for what in ("preemption", "borrowing", "admission")
    )
    short = [ref.name for ref in sorted(pauses) if pauses[ref].nominal]
    yield Finding(
        "unfinished-move",
        "warning",
        str(min(pauses)),
        f"A gradual move of quota is under way since {since}, in {listing(map(str, sorted(pauses)))}."
        f"{pauses_in_words(*named)}{f' The quota of {listing(short)} is not yet as wanted.' if short else ''}",
        f"Run again with {option_text('pace', 'gradual')}: with the new layout to go on, or with the old one to "
        "put it back. "
        f"A run leaves a queue that its input lacks as it is, unless it has {option_text('prune')}.",
    )


def moves_cut_short(transition: Transition) -> Iterator[Finding]:
    """The cut was written while nothing could preempt, so its risks come with the end of the pauses."""
    before, after = transition.before, transition.after
    for obj in paused_in(before.snapshot) if after is not before else ():
        ref = ref_of(obj)
        if ref != queue_ref(ref.name) or ref.name not in after.queue_specs or ref.name not in before.running:
            continue
        was, now, awaited = before.queues[ref.name], after.queues[ref.name], pause_of(obj).awaited
        excess = {
            key: min(was.usage.get(key, 0), now.usage.get(key, 0)) - nominal
            for key, nominal in now.nominal.items()
            if key in awaited and nominal < (awaited[key] or float("inf"))
        }
        excess = {key: amount for key, amount in excess.items() if amount > 0}
        running = {one.key for one in before.running[ref.name]}
        keys = [
            one.key for one in after.running.get(ref.name, ()) if one.key in running and charged_to(one) & excess.keys()
        ]
        amounts = listing(
            f"{format_amount(key[1], amount)} {key[1]} of flavor {key[0]}" for key, amount in excess.items()
        )
        lead = f"This ends a gradual move while ClusterQueue {ref.name} still uses {amounts} above its quota."
        still_awaited = pause_of(after.snapshot.get(ref)).awaited
        if cut := {key: n for key, n in excess.items() if awaited[key] is not None and key not in still_awaited}:
            message, extent = (
                f"{lead} That is the work of {listing(keys)}.",
                {"/".join(key): n for key, n in cut.items()},
            )
            yield Finding("over-quota", "risk", str(ref), message, _GO_ON, extent=extent).naming(keys)
        if exposed := [key for key in keys if after.is_reclaimable(key)]:
            message = f"{lead} A submission to another queue can then evict {listing(exposed)}."
            yield Finding("exposes-running-work", "risk", str(ref), message, _GO_ON).naming(exposed)
