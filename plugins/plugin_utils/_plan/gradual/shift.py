"""How a change shifts quota, and how much of it can be handed over already."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from functools import cached_property

from ....module_utils._k8s.kinds import Obj, Ref
from ....module_utils._kueue.maintenance import reopened
from ....module_utils._kueue.pauses import Pause, pause_of, resumed
from ....module_utils._kueue.quotas import QUOTA_KINDS, entries_of, nominal_of
from ....module_utils._kueue.specs import FlavorResource, QuotaSpec
from ..assessment import Assessment
from ..capacity import sharing_nodes
from ..maintenance import closed_by_quota
from ..world import queue_ref

Amounts = dict[Ref, dict[FlavorResource, int]]  # by ClusterQueue or Cohort
Pool = tuple[str, str]  # the first of the flavors that share nodes, and a resource


class Shift:
    """Of the ClusterQueues and Cohorts that the plan may write."""

    def __init__(self, direct: Assessment) -> None:
        request, transition = direct.request, direct.transition
        self.before, self.after = transition.before, transition.after
        deleted = [one for one in transition.changes if one.action == "delete" and one.ref.kind in QUOTA_KINDS]
        self.leaving = {change.ref for change in deleted}
        self.wanted = {ref: obj for ref, obj in request.desired.objects.items() if ref.kind in QUOTA_KINDS}
        self.live = {ref: obj for ref in (*self.wanted, *self.leaving) if (obj := request.snapshot.get(ref))}
        self.wanted |= {ref: resumed(self.live[ref]) for ref in sorted(self.leaving)}
        self.recorded: dict[Ref, Pause] = {ref: pause for ref, obj in self.live.items() if (pause := pause_of(obj))}
        self.present: Amounts = {ref: nominal_of(self.live.get(ref) or {}) for ref in self.wanted}
        self.final: Amounts = {
            ref: dict.fromkeys(nominal_of(obj), 0) if ref in self.leaving else nominal_of(obj)
            for ref, obj in self.wanted.items()
        }

    @cached_property
    def cuts(self) -> dict[Ref, set[FlavorResource]]:
        """Those that are still to be written."""
        lower = (
            (ref, {key for key, amount in self.present[ref].items() if amount > final.get(key, 0)})
            for ref, final in self.final.items()
        )
        return {ref: keys for ref, keys in lower if keys}

    @cached_property
    def raises(self) -> dict[Ref, set[FlavorResource]]:
        higher = (
            (ref, {key for key, amount in final.items() if amount > self.present[ref].get(key, 0)})
            for ref, final in self.final.items()
        )
        return {ref: keys for ref, keys in higher if keys}

    @cached_property
    def moved(self) -> set[FlavorResource]:
        """The flavors and resources of which any amount changes, in this run or in the one that began the move."""
        keys = {key for pause in self.recorded.values() for key in (*pause.borrowing, *pause.awaited, *pause.nominal)}
        return keys.union(*self.altered.values(), *self.cuts.values())

    @cached_property
    def altered(self) -> dict[Ref, set[FlavorResource]]:
        """The quotas of which the nominal amount or a limit changes, pauses aside."""
        keys = ((ref, _differing(resumed(self.live.get(ref) or {}), obj)) for ref, obj in self.wanted.items())
        return {ref: each for ref, each in keys if each}

    @cached_property
    def hidden(self) -> set[FlavorResource]:
        """While maintenance keeps a quota at 0, a change of it does not show, and so cannot be recorded as awaited."""
        closed = closed_by_quota(self.before) & closed_by_quota(self.after)
        pairs = ((resumed(self.live.get(ref) or {}), obj) for ref, obj in self.wanted.items() if closed)
        opened = ([next(reopened([obj]), obj) if obj else obj for obj in pair] for pair in pairs)
        return {key for was, will_be in opened for key in _differing(was, will_be) if key[0] in closed}

    @cached_property
    def backlogged(self) -> set[str]:
        """The ClusterQueues in which work waits."""
        return {self.before.simulation.queue_of(one.key) or "" for one in self.before.pending}

    @property
    def hands_over(self) -> bool:
        """Whether to write raises before cuts would, for a moment, make more quota than there was."""
        given, taken = (
            {self._pool(key) for keys in each.values() for key in keys} for each in (self.cuts, self.raises)
        )
        return not given.isdisjoint(taken)

    def rivals(self, refs: Iterable[Ref]) -> list[str]:
        """The ClusterQueues in these cohort trees that cannot be paused, and whose backlog could borrow what moves."""
        trees, specs = set(map(self.tree_of, refs)), self.after.queue_specs
        return sorted(
            name
            for name in self.backlogged & specs.keys()
            if queue_ref(name) not in self.wanted
            and self.tree_of(queue_ref(name)) in trees
            and any(key in self.moved and one.borrowing_limit != 0 for key, one in specs[name].quotas.items())
        )

    def tree_of(self, ref: Ref) -> Ref:
        return self.after.trees.get(ref) or self.before.trees.get(ref, ref)

    def usage(self, ref: Ref) -> dict[FlavorResource, int]:
        status = self.before.queues.get(ref.name) if ref.kind == "ClusterQueue" else None
        return dict(status.usage) if status else {}

    def after_cuts(self) -> Amounts:
        return {
            ref: {key: min(amount, self.present[ref].get(key, 0)) for key, amount in final.items()}
            for ref, final in self.final.items()
        }

    @cached_property
    def after_raises(self) -> Amounts:
        """Within a cohort tree Kueue admits only on what has come free. Another tree cannot know, and has to wait."""
        amounts = {ref: dict(final) for ref, final in self.final.items()}
        overdrawn = self._overdrawn()
        in_use: Counter[Pool] = Counter()
        for (_tree, key), amount in overdrawn.items():
            in_use[self._pool(key)] += amount
        for ref in sorted(self.raises, reverse=True) if in_use else ():
            for key in sorted(self.raises[ref]):
                if (self.tree_of(ref), key) not in overdrawn:
                    withheld = min(in_use[self._pool(key)], amounts[ref][key] - self.present[ref].get(key, 0))
                    amounts[ref][key] -= withheld
                    in_use[self._pool(key)] -= withheld
        return amounts

    @cached_property
    def withheld(self) -> dict[Ref, set[FlavorResource]]:
        """The new quotas of which their receivers have to wait for some."""
        short = (
            (ref, {key for key, amount in final.items() if self.after_raises[ref][key] != amount})
            for ref, final in self.final.items()
        )
        return {ref: keys for ref, keys in short if keys}

    def _overdrawn(self) -> Counter[tuple[Ref, FlavorResource]]:
        """What each tree that gives quota uses above all that it is to keep."""
        giving = {(self.tree_of(ref), key) for ref, keys in self.cuts.items() for key in keys}
        giving |= {(self.tree_of(ref), key) for ref, pause in self.recorded.items() for key in pause.awaited}
        above: Counter[tuple[Ref, FlavorResource]] = Counter()
        for ref in self.before.trees.keys() | self.final.keys() if giving else ():
            quotas = self.final[ref] if ref in self.final else nominal_of(self.before.snapshot.get(ref) or {})
            above.update({(self.tree_of(ref), key): amount for key, amount in self.usage(ref).items()})
            above.subtract({(self.tree_of(ref), key): amount for key, amount in quotas.items()})
        return Counter({each: above[each] for each in giving if above[each] > 0})

    def _pool(self, key: FlavorResource) -> Pool:
        return self._first_on_its_nodes.get(key[0], key[0]), key[1]

    @cached_property
    def _first_on_its_nodes(self) -> dict[str, str]:
        """A flavor without labels selects every node, which says nothing of where its work runs."""
        nodes_of = {**self.before.hardware.of_flavor, **self.after.hardware.of_flavor}
        flavors = self.before.flavors | self.after.flavors
        labelled = {name: nodes for name, nodes in nodes_of.items() if flavors[name].labels}
        return {name: names[0] for names, _nodes in sharing_nodes(labelled) for name in names}


def _differing(one: Obj, other: Obj) -> set[FlavorResource]:
    was, will_be = (QuotaSpec.of(obj).quotas if entries_of(obj) else {} for obj in (one, other))
    return {key for key in was.keys() | will_be.keys() if was.get(key) != will_be.get(key)}
