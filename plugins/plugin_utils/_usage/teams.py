"""What each team has, uses and waits for at this moment."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterable, Mapping

from ...module_utils._k8s.kinds import Obj, Ref
from ...module_utils._kueue.specs import IMPLICIT_COHORT, FlavorResource
from ...module_utils._kueue.workload import Workload
from .._plan.world import World, queue_ref, usage_of
from .lending import Balance, balances_of
from .resources import demand_of

FIGURES = ("nominal", "guaranteed", "used", "borrowed", "lent", "idle", "over_quota", "waiting")


def team_names(queues: Collection[str], stated: Mapping[str, str]) -> dict[str, str]:
    """By ClusterQueue: as the layout says, or else as a layout would have named it. No two are the same."""
    names = {queue: stated.get(queue) or queue.removesuffix("-cq") for queue in queues}
    uses = Counter([*names.values(), *(queue for queue, name in names.items() if name != queue)])
    return {queue: name if uses[name] == 1 else queue for queue, name in names.items()}


def address_of(workload: Workload) -> str:
    """Stands for the team of work that reaches no ClusterQueue."""
    return "/".join(filter(None, (workload.namespace, workload.local_queue)))


def team_rows(world: World, names: Mapping[str, str], resources: Collection[str]) -> list[Obj]:
    """A row for each flavor and resource of each ClusterQueue, and of each Cohort that has quota of its own."""
    usage = {queue: usage_of(workloads) for queue, workloads in world.running.items()}
    queues = dict.fromkeys(usage, IMPLICIT_COHORT) | world.queue_specs
    cohorts = world.simulation.configuration.cohorts
    balances = {(ref, key): one for ref, key, one in balances_of(queues, cohorts, usage, resources)}
    waiting: dict[tuple[Ref, FlavorResource], list[int]] = {}
    for workload in world.pending:
        queue = world.simulation.queue_of(workload.key)
        holder = queue_ref(queue) if queue else Ref("LocalQueue", "", address_of(workload))
        for key, amount in demand_of(world, queue or "", workload, resources).items():
            waiting.setdefault((holder, key), []).append(amount)
    rows = [
        _identity(world, ref, names)
        | {"flavor": key[0] or None, "resource": key[1], "guaranteed": _guaranteed(world, ref, key)}
        | balances.get((ref, key), Balance())._asdict()
        | {"waiting": sum(waiting.get((ref, key), ())), "waiting_workloads": len(waiting.get((ref, key), ()))}
        for ref, key in balances.keys() | waiting.keys()
    ]
    return sorted(rows, key=lambda row: (*flavor_order(row), row["team"] is None, row["team"] or row["cohort"]))


def flavor_order(row: Obj) -> tuple[str, bool, str]:
    return row["resource"], row["flavor"] is None, row["flavor"] or ""


def sums_of(rows: Iterable[Obj]) -> Obj:
    rows = list(rows)
    return {figure: sum(row[figure] for row in rows) for figure in (*FIGURES, "waiting_workloads")}


def _identity(world: World, ref: Ref, names: Mapping[str, str]) -> Obj:
    if ref.kind == "Cohort":
        return {"team": None, "cluster_queue": None, "cohort": ref.name}
    if ref.kind == "LocalQueue":
        return {"team": ref.name, "cluster_queue": None, "cohort": None}
    cohort = world.queue_specs[ref.name].parent if ref.name in world.queue_specs else ""
    return {"team": names.get(ref.name, ref.name), "cluster_queue": ref.name, "cohort": cohort or None}


def _guaranteed(world: World, ref: Ref, key: FlavorResource) -> int:
    status = world.queues.get(ref.name) if ref.kind == "ClusterQueue" else None
    return status.guaranteed.get(key, 0) if status else 0
