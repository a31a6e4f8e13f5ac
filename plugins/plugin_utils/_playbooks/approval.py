"""What propose.yml hands to apply_approved.yml, from the plan that site.yml has registered."""

from __future__ import annotations

import json
import re
from hashlib import sha256

from ...module_utils._k8s.errors import BadInput
from ...module_utils._k8s.kinds import Obj, dig
from .._action.arguments import plain
from .._plan.digests import INSTALLATION, QUEUES, is_released
from .options import Read


def artifact_name(read: Read) -> str:
    """The artifacts of job slices merge by their top-level keys, so each host has one. The hash tells a-b from a.b."""
    (host,) = read("inventory_hostname").values()
    return f"kueue_plan_{re.sub('[^A-Za-z0-9]', '_', host)}_{sha256(host.encode()).hexdigest()[:8]}"


def is_artifact_name(name: str) -> bool:
    return re.fullmatch(r"kueue_plan_\w*_[0-9a-f]{8}", name) is not None


def is_held(read: Read) -> bool:
    """Whether the run is one of apply_approved.yml."""
    return read("__kueue_approval_step").get("__kueue_approval_step") == "hold_to_approval"


def require_artifact(read: Read) -> None:
    if is_held(read) and not approved(read):
        (host,) = read("inventory_hostname").values()
        raise BadInput(
            f"No plan was approved for {host}: {artifact_name(read)} is missing or has no digests. Nothing was written",
            "Launch the workflow, whose plan job sets it, and keep it out of the workflow's own variables.",
        )


def artifact(read: Read) -> Obj:
    plan = _plan(read)
    # Stored approvals depend on these bytes, which are those of Ansible's to_json(sort_keys=true).
    installation = json.dumps(plain([plan["cluster"]["id"], _installation_steps(read)]), sort_keys=True)
    return {
        "digest": plan["digest"],
        "installation_digest": f"sha256:{sha256(installation.encode()).hexdigest()}",
        "summary": plan["verdict"]["summary"],
    }


def approved(read: Read) -> Obj:
    """The digests of the artifact that this job was given, or nothing unless it has both."""
    name = artifact_name(read)
    digests = {key: dig(read(name), name, key) for key in ("digest", "installation_digest")}
    return digests if all(digests.values()) else {}


def stale_parts(read: Read) -> list[str]:
    """Of an artifact of release 1.0. The plan itself has been held to any later one.

    A part with nothing left to do needs no approval, so that a job can be launched again for the rest of a fleet.
    """
    plan, then, parts = _plan(read), approved(read), []
    if then and not is_released(then["digest"]):
        return []
    if (plan["changes"] or _risks(plan)) and then.get("digest") not in _result(read)["_first_plan"]["released_digests"]:
        parts.append(QUEUES)
    now = artifact(read)["installation_digest"]
    if any(_installation_steps(read).values()) and now != then.get("installation_digest"):
        parts.append(INSTALLATION)
    return parts


def refusal_of_stale_parts(read: Read) -> str:
    (host,), parts = read("inventory_hostname").values(), ", and in ".join(stale_parts(read))
    return parts and (
        f"stale-approval: the plan for {host} is not the one that was approved. It differs in {parts}. "
        "Nothing was written. Launch the workflow again."
    )


def refusal_to_propose(read: Read) -> str:
    """A workflow's answers are fixed at its launch, so an approval could not save a plan that is refused."""
    verdict = _plan(read)["verdict"]
    if verdict["status"] != "refused":
        return ""
    return (
        f"{verdict['summary']} To accept them, launch again with these in kueue_allow: {' '.join(allow_entries(read))}"
    )


def allow_entries(read: Read) -> list[str]:
    """What kueue_allow lacks for the gate to pass the plan."""
    refused = (risk for risk in _risks(_plan(read)) if "allowed" not in risk)
    return list(dict.fromkeys(f"{risk['code']}:{risk['subject']}" for risk in refused))


def _installation_steps(read: Read) -> Obj:
    """As release 1.0 hashed them. A part that is turned off has no answer."""

    def answer(part: str, key: str) -> list[object]:
        return list(dig(_result(read), "_parts", part, key) or ())

    return {
        "operator": answer("operator", "pending") and answer("operator", "summary"),
        "lws": answer("lws", "pending") and answer("lws", "summary"),
        "nodes": answer("nodes", "changes") + answer("nodes", "upcoming"),
        **{part: answer(part, "changes") for part in ("openshift_ai", "appwrapper", "viz")},
    }


def _result(read: Read) -> Obj:
    return dict(read("kueue_queues_result")["kueue_queues_result"])


def _plan(read: Read) -> Obj:
    return dict(_result(read)["plan"])


def _risks(plan: Obj) -> list[Obj]:
    return [finding for finding in plan["findings"] if finding["severity"] == "risk"]
