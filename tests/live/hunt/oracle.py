"""Whether a plan told the truth, by what then happened to pods. It shares no code with the collection."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

STOPPED = "stopped"  # a pod of work that ran before the change was told to stop
STRANDED = "stranded"  # work could not run to its end, though all other work had ended
KEPT_QUOTA = "kept quota"  # work ended, and its quota never came back
OVERBOOKED = "overbooked"  # more GPUs of a flavor were admitted than there is quota, before the change or after it
DELAYED = "delayed"  # a deleted pod's replacement had to wait
MISPLACED = "misplaced"  # its pods do not run on the nodes that the plan gave them
AT_ONCE = "change"  # the step of a harm that needed nothing but the change
RUSH_OF = "rush of "  # and a ClusterQueue's name: the step in which that queue submits all that it can get
WHAT_IF = "what if "  # and a number: a step that was foretold, and then taken
FULL_HOUSE = "full house"  # the step in which every queue asks for its nominal quota, and keeps what it gets

HARMLESS, ANNOUNCED, NEEDLESS = "harmless", "announced", "needless refusal"
WRONG_SAFE, UNNAMED = "wrong safe", "unnamed victim"
FAILURES = (WRONG_SAFE, UNNAMED)

OVERBOOKING_RISKS = ("over-quota", "uncounts-running-work")
OVERBOOKING_RACES = ("admitted-at-restart", "admitted-between-writes")  # warnings


@dataclass(frozen=True)
class Harm:
    kind: str
    work: str  # Kind/namespace/name, or the ResourceFlavor/name that is overbooked
    step: str
    pod: str = ""  # Pod/namespace/name, of one that was stopped
    detail: str = field(default="", compare=False)
    stopped_at: str = ""  # of what shows at the end: the step that first stopped the work, if any did

    @property
    def pressure(self) -> int:
        """How much it took: no later submission, those of one queue, or those of all."""
        step = self.stopped_at or self.step
        return 2 if step == FULL_HOUSE else int(step.startswith(RUSH_OF))

    @property
    def was_foretold(self) -> bool:
        """Whether the plan spoke of just that step."""
        return self.step == AT_ONCE or self.step.startswith(WHAT_IF)

    def __str__(self) -> str:
        return f"{self.work} {self.kind} at '{self.step}'" + (f" ({self.detail})" if self.detail else "")


@dataclass(frozen=True)
class Announcement:
    """What a plan said."""

    verdict: str
    risks: frozenset[str]
    named: frozenset[str]
    above_quota: frozenset[str] = frozenset()  # the work that it names as such
    warns_of_a_race: bool = False

    @classmethod
    def of(cls, plan: Mapping[str, Any]) -> Announcement:
        risks = [finding for finding in plan["findings"] if finding["severity"] == "risk"]
        named = {key for finding in risks for key in finding.get("workloads", ())}
        named |= {eviction["victim"] for eviction in (plan.get("impact") or {}).get("evictions", ())}
        above_quota = (key for one in risks if one["code"] in OVERBOOKING_RISKS for key in one.get("workloads", ()))
        return cls(
            plan["verdict"]["status"],
            frozenset(finding["code"] for finding in risks),
            frozenset(named),
            frozenset(above_quota),
            any(finding["code"] in OVERBOOKING_RACES for finding in plan["findings"]),
        )

    def foresees(self, harm: Harm, pods: Collection[str]) -> bool:
        """For an overbooked flavor, `pods` is the work on it in queues that hold more than their nominal quota."""
        if harm.kind == MISPLACED:
            return False
        if harm.kind == OVERBOOKED:
            return not self.above_quota.isdisjoint(pods)
        return self.names(harm.work, pods, harm.pod)

    def need_not_name(self, harm: Harm) -> bool:
        """Waiting for one's turn is what queues are for. A race that stops no pod is worth a warning."""
        return harm.kind == DELAYED or (harm.kind == OVERBOOKED and harm.step == AT_ONCE and self.warns_of_a_race)

    def names(self, work: str, pods: Collection[str], pod: str = "") -> bool:
        """`pods` are the work's when it was planned. One of them stands for a later pod, but not for its sibling."""
        return work in self.named or not self.named.isdisjoint([pod] if pod in pods else pods)


@dataclass(frozen=True)
class Judgement:
    outcome: str
    caused: tuple[Harm, ...]
    unnamed: tuple[Harm, ...]


def caused_by_change(harms: Iterable[Harm], without_change: Iterable[Harm]) -> list[Harm]:
    """The cluster was at rest, so what came at once is the change's. The rest is, unless life alone does the same.

    What takes more pressure without the change is no excuse for harm that needed less.
    """
    anyway = {(harm.kind, harm.work, more) for harm in without_change for more in range(harm.pressure, 3)}
    return [harm for harm in harms if harm.was_foretold or (harm.kind, harm.work, harm.pressure) not in anyway]


def by_new_preemptors(harms: Iterable[Harm], without_change: Iterable[Harm]) -> list[Harm]:
    """What a queue's rush does only after the change, even if another queue's does it anyway."""
    anyway = {(harm.step, harm.work) for harm in without_change}
    return [harm for harm in harms if harm.pressure and (harm.step, harm.work) not in anyway]


def judge(
    said: Announcement, harms: Sequence[Harm], without_change: Sequence[Harm], pods: Mapping[str, Collection[str]]
) -> Judgement:
    caused = caused_by_change(harms, without_change)
    reasons = dict.fromkeys([*caused, *by_new_preemptors(harms, without_change)])
    named = [harm for harm in reasons if said.foresees(harm, pods.get(harm.work, ()))]
    unnamed = [harm for harm in caused if harm not in named and not said.need_not_name(harm)]
    if unnamed:
        outcome = UNNAMED if said.risks else WRONG_SAFE
    else:
        outcome = ANNOUNCED if named else NEEDLESS if said.risks else HARMLESS
    return Judgement(outcome, (*named, *unnamed), tuple(unnamed))


def needs_control(said: Announcement, harms: Sequence[Harm], pods: Mapping[str, Collection[str]]) -> bool:
    """Whether the outcome could depend on what life does without the change."""
    return judge(said, harms, (), pods).outcome != judge(said, harms, harms, pods).outcome


def summary(outcomes: Sequence[str]) -> str:
    counts = Counter(outcomes)
    parts = (f"{counts[outcome]} {outcome}" for outcome in (HARMLESS, ANNOUNCED, NEEDLESS, *FAILURES))
    return f"{len(outcomes)} seeds: {', '.join(parts)}"
