"""A layout's quota list into Kueue's resource groups, with its percentages and `per_gpu` worked out."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from fractions import Fraction

from ....module_utils._k8s.capacity import nodes_of
from ....module_utils._k8s.kinds import Obj
from ....module_utils._k8s.node import Node, within_reach
from ....module_utils._k8s.quantity import amount_of, format_amount, is_bytes
from ....module_utils._k8s.snapshot import Snapshot
from ....module_utils._k8s.wording import listing, nearest
from ....module_utils._kueue.specs import FlavorResource
from ....module_utils._kueue.validation.problems import AMBIGUOUS, NO_NODES, KeyPath
from ....module_utils._kueue.validation.shapes import Reading, Rule, count_problems, layout_path, layout_word
from ..desired_state import PerGpu
from ..schema.rules import MOST_GROUPS, MOST_PER_GROUP
from .per_gpu import amounts_for, followers, gpus_among


@dataclass
class Shares:
    """What a percentage of a flavor comes to, and what goes with each of its GPUs."""

    flavors: Mapping[str, Obj | None]  # None for one that has errors of its own
    snapshot: Snapshot
    of_usable_nodes: Collection[str] = ()
    per_gpu: Mapping[str, Mapping[str, str | None]] = field(default_factory=dict)  # by flavor and resource
    _totals: dict[tuple[str, str, frozenset[str]], int | None] = field(default_factory=dict)

    def amount(
        self, percentage: str, flavor: str, resource: str, beside: frozenset[str], path: KeyPath, reading: Reading
    ) -> str | None:
        """`beside` are the flavors of the quota's other resource groups."""
        key = flavor, resource, beside if flavor in self.of_usable_nodes else frozenset()
        if key not in self._totals:
            self._totals[key] = self._total(*key)
        total = self._totals[key]
        if total is None:
            cause, remedy = self._why_none(flavor, resource)
            reading.fault(path, f"is {percentage} of {cause}", remedy, NO_NODES)
            return None
        unit = 2**20 if is_bytes(resource) else 1
        return format_amount(resource, total * Fraction(percentage.rstrip("% ")) // (100 * unit) * unit)

    def _total(self, flavor: str, resource: str, beside: frozenset[str]) -> int | None:
        """None where no node offers any. A pool that is all down has 0, which must not block the rest of the layout."""
        selected = list(map(Node.of, self._nodes(flavor)))
        nodes = [node for node in selected if node.allocatable.get(resource, 0) > 0]
        if not nodes:
            is_down = any(resource in node.allocatable and not node.ready for node in selected)
            return 0 if is_down and flavor in self.of_usable_nodes else None
        if flavor in self.of_usable_nodes:
            others = filter(None, map(self.flavors.get, beside))
            nodes = [node for node in within_reach(self.flavors[flavor] or {}, nodes, others) if node.is_schedulable]
        return sum(node.allocatable[resource] for node in nodes)

    def _nodes(self, flavor: str) -> list[Obj]:
        found = self.flavors.get(flavor)
        return nodes_of(found, self.snapshot.of("Node").values()) if found else []

    def _why_none(self, flavor: str, resource: str) -> tuple[str, str]:
        otherwise = "or give an absolute quota."
        if flavor not in self.flavors:
            meant = nearest(flavor, self.flavors)
            return f"the flavor {flavor}, which does not exist", f"Use {meant}." if meant else "Add it to `flavors`."
        if self.flavors[flavor] is None:
            return f"the flavor {flavor}, which has errors", "Mend the flavor."
        if "Node" in self.snapshot.unreadable:
            return "nodes that may not be read", f"Grant the right to list Nodes, {otherwise}"
        if not self.snapshot.of("Node"):
            return "the flavor's nodes, but no Nodes are known", f"Plan against a snapshot with Nodes, {otherwise}"
        if not self._nodes(flavor):
            return f"the nodes of {flavor}, which selects none", f"Check the flavor's `node_labels`, {otherwise}"
        remedy = f"Check the resource's name and its device plugin, {otherwise}"
        return f"the {resource} on the nodes of {flavor}, which offer none", remedy


class Quota:
    """The quota of one team or cohort. It remembers which entry each part came from, to place Kueue's objections."""

    def __init__(self, entries: list[Obj], written: list[Obj], path: KeyPath, reading: Reading, shares: Shares) -> None:
        self.groups: list[Obj] = []
        self._written, self._path, self._reading, self._shares = written, path, reading, shares
        self.following: dict[FlavorResource, PerGpu] = {}
        named = [entry.get("resources") or () for entry in entries]
        self._entries = entries = [self._with_followers(entry, index, named) for index, entry in enumerate(entries)]
        self._entry_indexes: list[list[int]] = []
        group_of: dict[frozenset[str], int] = {}
        for index, entry in enumerate(entries):
            if not entry.get("resources") or not entry.get("flavor"):
                continue
            covered = frozenset(entry["resources"])
            if covered not in group_of:
                if self._overlaps(entry, index):
                    continue
                group_of[covered] = len(self.groups)
                self.groups.append({"coveredResources": list(entry["resources"]), "flavors": []})
                self._entry_indexes.append([])
            self._add(group_of[covered], entry, index)
        self._check_counts()

    def check(self, spec: Obj, rules: Iterable[Rule]) -> None:
        """A quota that follows the GPUs can break only the rules that they break too."""
        reading, known = self._reading, len(self._reading.problems)
        reading.apply(rules, spec, self._path, self._in_layout)
        reading.problems[known:] = [one for one in reading.problems[known:] if not self._follows(one.path)]

    def _follows(self, path: KeyPath) -> bool:
        match path[len(self._path) :]:
            case ("quota", int(index), "resources", str(resource), *_):
                return (self._entries[index]["flavor"], resource) in self.following
        return False

    def _with_followers(self, entry: Obj, index: int, named: list[Collection[str]]) -> Obj:
        flavor, resources = entry.get("flavor") or "", entry.get("resources") or {}
        per_gpu = self._shares.per_gpu.get(flavor)
        if not per_gpu or not (names := followers(resources, per_gpu, named)):
            return entry
        path, gpus = (*self._path, "quota", index, "resources"), gpus_among(resources, per_gpu)
        if len(gpus) > 1:
            cause = f"has {listing(gpus)}, so it is not clear which of them `per_gpu` of {flavor} counts"
            self._reading.fault(path, cause, f"Name {listing(names)} here too.", AMBIGUOUS)
        self.following |= {(flavor, name): PerGpu(gpus[0], amount_of(name, per_gpu[name] or 0)) for name in names}
        resources = resources | {name: {} for name in names}
        what = "resources with those of `per_gpu`"
        self._reading.problems += count_problems(len(resources), MOST_PER_GROUP, self._reading.version, path, what)
        return entry | {"resources": resources}

    def _overlaps(self, entry: Obj, index: int) -> bool:
        for group in self.groups:
            if shared := [resource for resource in group["coveredResources"] if resource in entry["resources"]]:
                other = group["flavors"][0]["name"]
                differing = sorted(entry["resources"].keys() ^ set(group["coveredResources"]))
                added = [one for one in (other, entry["flavor"]) if any((one, n) in self.following for n in differing)]
                self._reading.fault(
                    (*self._path, "quota", index, "resources"),
                    f"shares {listing(shared)} with the flavor {other}, but only one of them has {listing(differing)}",
                    "Kueue chooses between flavors that have exactly the same resources. Give both all of them "
                    f"(0 where a flavor has none), or keep {listing(shared)} in one of the two."
                    + (f" `per_gpu` of {added[0]} counts too, so give both flavors one." if added else ""),
                )
                return True
        return False

    def _add(self, group_index: int, entry: Obj, index: int) -> None:
        group, amounts = self.groups[group_index], {}
        for resource in group["coveredResources"]:
            quota = amounts[resource] = dict(entry["resources"][resource])
            for key, text in entry["resources"][resource].items():
                if text and text[-1] == "%":
                    path = (*self._path, *self._amount_path(index, resource, key))
                    quota[key] = self._shares.amount(
                        text, entry["flavor"], resource, self._beside(resource), path, self._reading
                    )
        for resource in amounts if self.following else ():
            if per_gpu := self.following.get((entry["flavor"], resource)):
                amounts[resource] = amounts[resource] or amounts_for(resource, per_gpu, amounts[per_gpu.gpu])
        quotas = [{"name": resource, **quota} for resource, quota in amounts.items()]
        # A repeated flavor has been reported, and would be again as one that is in two groups.
        repeated = any(flavor["name"] == entry["flavor"] for known in self.groups for flavor in known["flavors"])
        group["flavors"].append({"name": None if repeated else entry["flavor"], "resources": quotas})
        self._entry_indexes[group_index].append(index)

    def _beside(self, resource: str) -> frozenset[str]:
        return frozenset(
            one.get("flavor") or "" for one in self._entries if resource not in (one.get("resources") or ())
        )

    def _check_counts(self) -> None:
        reading, path = self._reading, (*self._path, "quota")
        reading.problems += count_problems(len(self.groups), MOST_GROUPS, reading.version, path, "sets of resources")
        for indexes in self._entry_indexes:
            what = "flavors with the same resources"
            reading.problems += count_problems(len(indexes), MOST_PER_GROUP, reading.version, path, what)

    def _in_layout(self, where: KeyPath) -> KeyPath:
        match where:
            case ("resourceGroups", int(group), "flavors", int(flavor), "resources", int(resource), str(key)):
                name = self.groups[group]["coveredResources"][resource]
                return self._amount_path(self._entry_indexes[group][flavor], name, key)
            case ("resourceGroups", *_):
                return ("quota",)
        return layout_path(where)

    def _amount_path(self, index: int, resource: str, key: str) -> KeyPath:
        is_long_form = isinstance(self._written[index]["resources"].get(resource), dict)
        return ("quota", index, "resources", resource, *([layout_word(key)] if is_long_form else []))
