"""What Kueue's workload controller does to reservations after a change of the configuration."""

from __future__ import annotations

from dataclasses import replace

from ...module_utils._kueue.specs import DRAIN
from .admission_checks import awaited_checks
from .state import State


def reconcile_reservations(state: State) -> None:
    """Draining evicts what was admitted. A reservation that awaits its checks is lost to any stop or deletion."""
    state.needs_reconciling = False
    configuration = state.configuration
    policies = {one.stop_policy for one in configuration.queues.values()}
    policies |= {one.stop_policy for one in configuration.local_queues.values()}
    unchecked = (one.key for one in state.workloads.values() if one.admission and not one.admission.checks_passed)
    for key in sorted(state.reserving if DRAIN in policies else unchecked):
        workload = state.workloads[key]
        admission, local_key = workload.admission, (workload.namespace, workload.local_queue)
        local = configuration.local_queues.get(local_key)
        spec = configuration.queues.get(configuration.served_by(local_key) or "")
        if key in state.evicting or admission is None or workload.backing_off:
            continue
        if not admission.checks_passed:
            if spec is None or spec.stop_policy or spec.terminating:
                state.mark_for_eviction(key)
            elif not any(one.placed_later for one in admission.pod_sets) and not awaited_checks(
                configuration, spec, workload, admission.pod_sets
            ):
                state.move(key, replace(admission, checks_passed=True, check_states=()))
        elif local and local.stop_policy == DRAIN:
            state.evict(key, None, "LocalQueueStopped")
        elif spec and spec.stop_policy == DRAIN:
            state.evict(key, None, "ClusterQueueStopped")
