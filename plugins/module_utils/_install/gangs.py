"""Gang scheduling as it is written: in the Kueue resource, and in upstream Kueue's configuration file."""

from __future__ import annotations

from .._k8s.errors import BadInput
from .._k8s.kinds import Obj, dig
from .._k8s.merge_patch import patched
from .._k8s.wording import option_text
from .._kueue.gang_scheduling import DISABLING_GATE, YEAR_SECONDS, by_default, seconds_of_duration
from .._kueue.releases import Version, is_newer
from .._kueue.settings import has_switches

_TIMEOUTS = {"timeout_seconds": "timeoutSeconds", "recovery_timeout_seconds": "recoveryTimeoutSeconds"}
_REQUEUING = {
    "time_reference": "timeReference",
    "retry_limit": "retryLimit",
    "backoff_base_seconds": "backoffBaseSeconds",
    "backoff_max_seconds": "backoffMaxSeconds",
}
# The schema's rule compares the two, and so refuses a strategy that leaves either out.
_DEFAULT_BACKOFF = {"backoffBaseSeconds": 60, "backoffMaxSeconds": 3600}


def resource_section(current: Obj | None, policy: str, pods_ready: Obj) -> Obj:
    """`pods_ready` is that part of operator_settings."""
    if policy == "None":
        if pods_ready:
            raise BadInput(
                "operator_settings.pods_ready has no effect while gang scheduling is None",
                f"Leave it out, or set {option_text('gang_scheduling', role='operator')} to Parallel or Sequential.",
            )
        return {"policy": "None"}
    by_workload = {**(dig(current, "byWorkload") or {}), "admission": policy, **_renamed(pods_ready, _TIMEOUTS)}
    if given := _renamed(pods_ready, _REQUEUING):
        strategy = by_workload["requeuingStrategy"] = (
            _DEFAULT_BACKOFF | by_workload.get("requeuingStrategy", {}) | given
        )
        if (base := strategy["backoffBaseSeconds"]) > (most := strategy["backoffMaxSeconds"]):
            raise BadInput(
                f"In operator_settings.pods_ready, backoff_base_seconds would be {base} and backoff_max_seconds {most}",
                "Give both, with a base that is not above the maximum.",
            )
    return {"policy": "ByWorkload", "byWorkload": by_workload}


def configured(config: Obj, policy: str, version: Version, arguments: dict[str, bool]) -> Obj:
    """The file with that policy. `arguments` are the feature gates on the controller's command line."""
    switched = has_switches(config, version)
    is_default = not switched and by_default(version).policy != "None"
    if policy == "None":
        without = patched(config, {"waitForPodsReady": None})
        if not is_default:
            return without
        # Kueue exits if it gets gates both ways, or one that it does not know, and this one is to be removed.
        if arguments or is_newer(version):
            return without | {"waitForPodsReady": {"timeout": f"{YEAR_SECONDS // 3600}h"}}
        return patched(without, {"featureGates": {DISABLING_GATE: True}})
    if arguments.get(DISABLING_GATE):
        raise BadInput(
            f"Kueue's controller is started with the feature gate {DISABLING_GATE}, so gang scheduling stays off",
            "Take that gate out of --feature-gates in its Deployment.",
        )
    waiting = dict(config.get("waitForPodsReady") or {})
    if is_default and seconds_of_duration(waiting.get("timeout") or "") >= YEAR_SECONDS:  # there, that says None
        del waiting["timeout"]
    waiting = ({} if is_default else {"timeout": "5m"}) | waiting | ({"enable": True} if switched else {})
    after = config | {"waitForPodsReady": waiting | {"blockAdmission": policy == "Sequential"}}
    if DISABLING_GATE not in (gates := config.get("featureGates") or {}):
        return after
    return patched(after, {"featureGates": {DISABLING_GATE: None} if len(gates) > 1 else None})


def _renamed(given: Obj, names: dict[str, str]) -> Obj:
    return {field: given[option] for option, field in names.items() if option in given}
