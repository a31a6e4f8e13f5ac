"""Seeded random scenarios in which a ClusterQueue is deleted while it is in use, and others then change cohorts."""

from tests.live.random_scenario import RandomScenario


class RetiringScenario(RandomScenario):
    AFTER = ("work", "retire", "work", "move", "work", "work", "move", "work", "work")

    def retire(self, admitted):
        """`admitted` lists the running workloads as (namespace, name). A team's queue is named as its namespace."""
        name = self._random.choice([namespace for namespace, _name in admitted] or self._teams)
        self.objects = [obj for obj in self.objects if (obj["kind"], obj["metadata"]["name"]) != ("ClusterQueue", name)]
        return {"op": "delete", "change": "queue-deleted", "object": {"kind": "ClusterQueue", "name": name}}

    def move(self):
        return self.change("cohort")
