"""What the user asks for, once it has been read and validated."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from ...module_utils._k8s.change import Change
from ...module_utils._k8s.finding import Finding
from ...module_utils._k8s.kinds import Obj, Ref
from ...module_utils._k8s.merge_patch import patched
from ...module_utils._kueue.installation import Installation
from ...module_utils._kueue.specs import FlavorResource


class PerGpu(NamedTuple):
    """How a quota follows the GPUs of the same holder and flavor."""

    gpu: str  # the name of that resource
    amount: int  # for each of them


@dataclass(frozen=True)
class Transfer:
    """Quota that one team gives to another, from `start` until just before `end`."""

    giver: str
    receiver: str
    amounts: Mapping[FlavorResource, int]  # of one flavor
    start: int  # seconds since the epoch
    end: int
    reason: str
    place: str
    following: Mapping[str, Mapping[FlavorResource, int]] = field(default_factory=dict)  # its GPUs, by team

    def amounts_for(self, team: str) -> Mapping[FlavorResource, int]:
        return {**self.amounts, **self.following.get(team, {})}

    def holds_at(self, moment: int) -> bool:
        return self.start <= moment < self.end


@dataclass(frozen=True)
class Desired:
    """The layout and the manifests, joined. Objects are in v1beta2 form, with no status and no owner label."""

    objects: dict[Ref, Obj] = field(default_factory=dict)  # the valid ones of kinds.WRITTEN_KINDS
    jobs: list[Obj] = field(default_factory=list)  # simulated, never written
    skipped: list[Obj] = field(default_factory=list)  # of any other kind
    invalid: set[Ref] = field(default_factory=set)  # defined, but with errors
    places: dict[Ref, str] = field(default_factory=dict)
    teams: dict[str, str] = field(default_factory=dict)  # by ClusterQueue
    findings: list[Finding] = field(default_factory=list)
    transfers: list[Transfer] = field(default_factory=list)  # `objects` have those that hold at the time of the plan
    per_gpu: dict[Ref, dict[FlavorResource, PerGpu]] = field(default_factory=dict)  # the quotas that follow GPUs
    is_complete: bool = False  # it is meant to be all that its owner has, as a layout is and a way back is not
    # Only in going back: what to delete, and the objects that keep whichever owner they state.
    removals: set[Ref] = field(default_factory=set)
    as_they_were: set[Ref] = field(default_factory=set)


@dataclass(frozen=True)
class Unwritten:
    """What the skipped manifests would do to the cluster, once somebody else applies them."""

    settings: Obj = field(default_factory=dict)  # the fields of the Installation that they change
    objects: list[Obj] = field(default_factory=list)  # those that the plan can simulate, as the cluster would hold them
    changes: list[Change] = field(default_factory=list)  # one with no `after` could not be read

    @property
    def restarts(self) -> bool:
        """Whether they set anything of Kueue's that the cluster has otherwise. What they leave out may be a default."""
        edits = (change for change in self.changes if change.step == "settings" and change.before and change.after)
        return any(patched(change.before, change.obj) != change.before for change in edits)

    def standing_in(self, installation: Installation) -> Installation:
        """What the cluster does not state is taken to be as the manifests say."""
        unknown = self.settings.keys() & installation.assumed
        return installation.as_stated({name: self.settings[name] for name in unknown})


@dataclass(frozen=True)
class NodeStep:
    action: str  # lose, cordon, uncordon or add
    names: tuple[str, ...]  # for `add`, the node to copy
    labels: dict[str, str]  # they choose the nodes where no name does; `add` gives them to the copies
    count: int


@dataclass(frozen=True)
class Step:
    """One step of a what-if. As it is read, exactly one of apply, submit, finish, delete and nodes is set."""

    place: str
    apply: tuple[Obj, ...] = ()
    settings: Obj = field(default_factory=dict)  # the fields of the Installation that `apply` states
    submit: tuple[Obj, ...] = ()  # a file may hold several jobs
    finish: str = ""
    delete: tuple[Ref, ...] = ()
    nodes: NodeStep | None = None
    expect: dict[str, list[str]] = field(default_factory=dict)  # keys of workloads: admitted, pending, evicted, ...


@dataclass(frozen=True)
class Scenario:
    name: str
    steps: tuple[Step, ...]


@dataclass(frozen=True)
class Guard:
    name: str
    query: str
    place: str


class Named(NamedTuple):
    name: str
    place: str


@dataclass(frozen=True)
class Guarantee:
    team: str
    amounts: Mapping[FlavorResource, int]  # of one flavor
    place: str


@dataclass(frozen=True)
class Goals:
    """What advice is asked for."""

    admit: list[Named] = field(default_factory=list)  # jobs that wait
    jobs: list[Obj] = field(default_factory=list)  # and those that are yet to be submitted
    guarantees: list[Guarantee] = field(default_factory=list)
    protected: list[Named] = field(default_factory=list)  # teams, and workloads, whose names have a slash
