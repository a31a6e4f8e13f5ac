"""Words for a wait on somebody other than Kueue: the controller of an admission check, or pods that start."""

from __future__ import annotations

from ...module_utils._kueue.specs import MULTIKUEUE, PROVISIONING
from .._scheduler.configuration import ClusterConfiguration
from .._scheduler.reasons.values import AwaitsChecks, AwaitsPods
from .explanation import MOST_BLOCKERS, Explanation, some_of

AWAITS_PODS = "WaitingForPodsReady"

# By controller: who has to act, and where to look.
_PARTIES = {
    PROVISIONING: (
        "the cluster autoscaler must provision its nodes",
        "See the ProvisioningRequest in its namespace, and that an autoscaler serves its class.",
    ),
    MULTIKUEUE: (
        "a worker cluster of MultiKueueConfig {parameters} must admit it",
        "See the Workload of the same name on the worker clusters, and that each MultiKueueCluster is Active.",
    ),
}
_OTHER_PARTY = ("the controller {controller} must answer", "See that the controller {controller} runs.")


def awaits_checks(reason: AwaitsChecks, queue: str, configuration: ClusterConfiguration) -> Explanation:
    causes, remedies = [], ["See status.admissionChecks of the Workload."]
    for name in reason.checks:
        if check := configuration.checks.get(name):
            words = _PARTIES.get(check.controller, _OTHER_PARTY)
            who, remedy = (text.format(controller=check.controller, parameters=check.parameters) for text in words)
            remedies.append(remedy)
        causes.append(f"{name}, for which {who}" if check else f"{name}, which does not exist")
    what = f"its admission checks {some_of(causes, separator='; and ')}" if causes else "Kueue to admit it"
    cause = f"It holds quota in ClusterQueue {queue}, and waits for {what}."
    return Explanation("AdmissionChecksPending", cause, " ".join(dict.fromkeys(remedies)), lead="")


def awaits_pods(reason: AwaitsPods) -> Explanation:
    cause = (
        f"Kueue admits nothing, in any queue, until the pods of {some_of(reason.unready)} are ready, "
        "since waitForPodsReady blocks admission (gang scheduling Sequential)."
    )
    if reason.unstarted:
        cause += f" No timeout runs while {some_of(reason.unstarted)} waits for admission checks."
    else:
        cause += f" It evicts work that is not ready {reason.timeout:,} s after its admission."
    remedy = "See why those pods are not ready, delete that work, or set gang scheduling to Parallel."
    return Explanation(AWAITS_PODS, cause, remedy, reason.unready[:MOST_BLOCKERS])
