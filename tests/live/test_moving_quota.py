"""Moving quota between busy queues evicts nobody unannounced."""

from plugins.module_utils._kueue.api_versions import to_served
from tests.live.manifests import kueue_object, pod_set, resource_group, team, workload
from tests.live.referee import has_quota
from tests.sandbox.stand_in.world import name_of


class TwoTeams:
    """Teams a and b share a cohort, and each takes back what it lent."""

    def __init__(self, cluster, referee, quotas, running):
        self.cluster, self.referee, self.prefix = cluster, referee, cluster.prefix
        cluster.apply(manifests=self.manifests(*quotas))
        for letter, count in zip("ab", running, strict=True):
            self.submit(letter, range(count))
        assert len(self.running()) == sum(running)

    def team(self, letter, cpus):
        groups = [resource_group({self.prefix + "plain": {"cpu": {"nominalQuota": cpus}}})]
        spec = {"cohortName": self.prefix + "pool", "preemption": {"reclaimWithinCohort": "Any"}}
        return team(self.prefix + letter, resourceGroups=groups, **spec)

    def queue(self, letter, cpus):
        return self.team(letter, cpus)[1]

    def manifests(self, a, b):
        return [kueue_object("ResourceFlavor", self.prefix + "plain"), *self.team("a", a), *self.team("b", b)]

    def job(self, letter, number, cpus=1):
        """Priorities differ, so that no UID or second of admission picks a victim."""
        return workload(f"{letter}{number}", self.prefix + letter, [pod_set({"cpu": cpus})], priority=number)

    def submit(self, letter, numbers):
        for number in numbers:
            self.referee.submit(self.job(letter, number))
        assert self.referee.settle() == []

    def running(self):
        return {name_of(obj) for obj in self.referee.workloads() if has_quota(obj)}

    def victims(self):
        return {eviction["victim"] for eviction in self.referee.settle()}

    def refused_plan(self, a, b, **options):
        before = [queue["metadata"]["generation"] for queue in self.cluster.own("ClusterQueue")]
        plan = self.cluster.plan(fails=True, manifests=self.manifests(a, b), apply=True, **options)
        assert [queue["metadata"]["generation"] for queue in self.cluster.own("ClusterQueue")] == before
        return plan


def victims_in(outcome):
    return {eviction["victim"].rpartition("/")[2] for eviction in outcome["evictions"]}


def risks_in(plan):
    return {finding["code"] for finding in plan["findings"] if finding["severity"] == "risk"}


def test_8_8_to_2_14_with_pending_work_evicts_only_those_that_the_plan_names(visit, report):
    with visit() as (cluster, referee):
        teams = TwoTeams(cluster, referee, quotas=(8, 8), running=(8, 8))
        teams.submit("b", range(8, 12))
        plan = teams.refused_plan(2, 14)
        assert "evicts-running-work" in risks_in(plan)
        assert victims_in(plan["impact"]) == {"a0", "a1", "a2", "a3"}

        cluster.apply(manifests=teams.manifests(2, 14))
        # The raise is written first. Work that Kueue admits before the cut arrives needs no victim.
        victims = teams.victims()
        assert victims <= victims_in(plan["impact"])
        assert {"b8", "b9", "b10", "b11"} <= teams.running()
        report(f"8/8 to 2/14 with pending work: 4 evictions foretold, {len(victims)} seen.")


def test_8_8_to_2_14_with_nothing_pending_evicts_six_at_the_next_submission(visit):
    with visit() as (cluster, referee):
        teams = TwoTeams(cluster, referee, quotas=(8, 8), running=(8, 8))
        job = teams.job("b", 8, cpus=6)
        plan = teams.refused_plan(2, 14, what_if=[{"name": "next", "steps": [{"submit": job}]}])
        assert "exposes-running-work" in risks_in(plan)
        assert victims_in(plan["impact"]) == set()

        cluster.apply(manifests=teams.manifests(2, 14))
        assert teams.victims() == set()
        referee.submit(job)
        assert teams.victims() == victims_in(plan["what_if"][0]["steps"][0]) == {f"a{number}" for number in range(6)}


def test_moving_8_cpus_evicts_eight_if_the_cut_comes_first_and_none_if_the_raise_does(visit, report):
    seen = {}
    for order in ("cut first", "raise first", "the collection"):
        with visit() as (cluster, referee):
            teams = TwoTeams(cluster, referee, quotas=(16, 0), running=(16, 0))
            teams.submit("b", range(8))
            writes = [teams.queue("a", 8), teams.queue("b", 8)][:: -1 if order == "raise first" else 1]
            if order == "the collection":
                plan = cluster.apply(manifests=teams.manifests(8, 8))
                assert [change["name"] for change in plan["changes"]] == [teams.prefix + "b", teams.prefix + "a"]
                seen[order] = teams.victims()
                assert seen[order] <= victims_in(plan["impact"])
                continue
            steps = [{"apply": [queue]} for queue in writes]
            outcomes = cluster.plan(what_if=[{"name": order, "steps": steps}])["what_if"][0]["steps"]
            for queue, outcome in zip(writes, outcomes, strict=True):
                cluster.api.apply(to_served(queue, cluster.api_version))
                victims = teams.victims()
                assert victims == victims_in(outcome)
                seen[order] = seen.get(order, set()) | victims
    report("Evictions when 8 CPUs move: " + ", ".join(f"{order} {len(victims)}" for order, victims in seen.items()))
    assert (len(seen["cut first"]), len(seen["raise first"])) == (8, 0)
