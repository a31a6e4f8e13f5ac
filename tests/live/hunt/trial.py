"""One seed: the cluster, the change through site.yml, life, and the same life without the change where that matters."""

from __future__ import annotations

import json
import shutil
import time
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from tests.live.hunt.changes import scenario_of
from tests.live.hunt.cluster import PodCluster
from tests.live.hunt.foretelling import misplacements
from tests.live.hunt.life import Life
from tests.live.hunt.manifests import work_object
from tests.live.hunt.oracle import (
    AT_ONCE,
    FAILURES,
    NEEDLESS,
    WHAT_IF,
    Announcement,
    Harm,
    Judgement,
    judge,
    needs_control,
)
from tests.live.hunt.scenario import Work
from tests.sandbox.runner import Ansible

# Life repeats itself only nearly, so it has this many runs without the change to do a harm that the plan did not name.
CONTROLS = 2
# An eviction after a restart is a race in Kueue, so the change is made this often more before its refusal is needless.
REPLAYS = 4
# The harm of these needs a later submission.
CONDITIONAL = {"exposes-running-work", "enables-fair-sharing", "over-quota", "uncounts-running-work"}
WAITS = {"kueue_wait_timeout": 90, "kueue_operator_wait_timeout": 120}


@dataclass(frozen=True)
class Result:
    seed: int
    changes: list[str]
    said: Announcement
    judgement: Judgement
    seconds: float

    def __str__(self) -> str:
        risks = f" ({', '.join(sorted(self.said.risks))})" if self.said.risks else ""
        head = f"seed {self.seed}, {' + '.join(self.changes)}: {self.said.verdict}{risks} -> {self.judgement.outcome}"
        harms = self.judgement.unnamed or self.judgement.caused
        return "\n    ".join([f"{head}, {self.seconds:.0f} s", *dict.fromkeys(map(str, harms))])


class Trial:
    def __init__(self, cluster: PodCluster, checkout: Path, seed: int, folder: Path) -> None:
        self._cluster, self._seed, self._folder = cluster, seed, folder
        self._scenario = scenario_of(seed)
        self._ansible = Ansible(folder / "runs", cluster.kubeconfig, checkout)

    def run(self) -> Result:
        began, scenario = time.monotonic(), self._scenario
        shutil.rmtree(self._folder, ignore_errors=True)
        (self._folder / "runs").mkdir(parents=True)
        self._save("scenario.json", asdict(scenario))
        self._save("vars.json", scenario.variables)

        life = Life(self._cluster, scenario)
        life.begin()
        self._save("objects.json", self._cluster.mirror.of("Job", "Deployment", "StatefulSet", "Pod", "Workload"))
        seats = life.seats()
        with life.step(AT_ONCE):
            said = self._change()
        if "topologies" in scenario.layout:
            life.harms += misplacements(self._report("plan")["impact"], seats, life.seats(), AT_ONCE)
        rush = scenario.rush or bool(said.risks & CONDITIONAL)
        if scenario.what_if:
            said = self._foretell(life, said)
        else:
            life.go_on(rush, lambda work: said.names(work.key, life.pods[work.key]))
        self._keep_diary("life", life)
        shutil.copy(self._cluster.kueue.log, self._folder)

        anyway: list[Harm] = []
        judgement = judge(said, life.harms, life.harms, life.pods)
        for number in range(CONTROLS if needs_control(said, life.harms, life.pods) else 0):
            anyway += self._control(number, rush)
            judgement = judge(said, life.harms, anyway, life.pods)
            if judgement.outcome not in FAILURES:
                break
        for _ in range(REPLAYS if "evicts-running-work" in said.risks else 0):
            if judgement.outcome == NEEDLESS:
                judgement = self._replay()
        if judgement.outcome in (*FAILURES, NEEDLESS):
            self._save_snapshot()
        shutil.rmtree(self._folder / "runs")
        return Result(self._seed, scenario.changes, said, judgement, time.monotonic() - began)

    def _change(self) -> Announcement:
        said = self._site("plan", {})
        if said.verdict == "refused":
            self._site("allowed", {"kueue_allow": sorted(said.risks)})
        return said

    def _foretell(self, life: Life, said: Announcement) -> Announcement:
        """Plans all steps from the running cluster, and then takes them. Its victims count as announced."""
        steps = [
            {"submit": work_object(one) | {"apiVersion": "batch/v1"}}
            if isinstance(one, Work)
            else {"delete": [{"kind": "Node", "name": one}]}
            for one in self._scenario.what_if
        ]
        variables = {"kueue_what_if": [{"name": "hunt", "steps": steps}]}
        self._ansible.playbook(
            "playbooks/plan.yml", variables | {"kueue_reports": [str(self._folder / "what-if.json")]}
        )
        seats, named = life.seats(), set(said.named)
        outcomes = self._report("what-if")["what_if"][0]["steps"]
        for number, (event, outcome) in enumerate(zip(self._scenario.what_if, outcomes, strict=True), 1):
            with life.step(f"{WHAT_IF}{number}"):
                life.take(event)
            life.harms += misplacements(outcome, seats, life.seats(), f"{WHAT_IF}{number}")
            named |= {eviction["victim"] for eviction in outcome["evictions"]}
        return replace(said, named=frozenset(named))

    def _report(self, name: str) -> dict[str, Any]:
        return json.loads((self._folder / f"{name}.json").read_text())

    def _site(self, name: str, allowed: dict[str, list[str]]) -> Announcement:
        report, log = self._folder / f"{name}.json", self._folder / f"{name}.log"
        variables = self._scenario.variables | WAITS | allowed | {"kueue_reports": [str(report)]}
        run = self._ansible.playbook("playbooks/site.yml", variables, fails=None)
        log.write_text(run.output)
        said = Announcement.of(json.loads(report.read_text())) if report.exists() else None
        if not said or bool(run.returncode) != (said.verdict == "refused" and not allowed):
            raise RuntimeError(f"site.yml ended with status {run.returncode}: see {log}\n{run.output[-1500:]}")
        return said

    def _replay(self) -> Judgement:
        """Only the change, on the cluster built anew."""
        life = Life(self._cluster, self._scenario)
        life.begin()
        with life.step(AT_ONCE):
            said = self._change()
        self._keep_diary("last-replay", life)
        return judge(said, life.harms, (), life.pods)

    def _control(self, number: int, rush: bool) -> list[Harm]:
        life = Life(self._cluster, self._scenario)
        life.begin()
        life.go_on(rush, lambda work: False)
        self._keep_diary(f"life-without-change-{number + 1}", life)
        return life.harms

    def _save_snapshot(self) -> None:
        """Of the cluster built once more, which is cheaper than a snapshot in every seed."""
        Life(self._cluster, self._scenario).begin()
        self._ansible.playbook("playbooks/snapshot.yml", {"kueue_dest": str(self._folder / "snapshot.json")})

    def _keep_diary(self, name: str, life: Life) -> None:
        (self._folder / f"{name}.txt").write_text("\n".join([*life.diary, "harm", *map(str, life.harms), ""]))

    def _save(self, name: str, data: object) -> None:
        (self._folder / name).write_text(json.dumps(data, indent=1))
