"""What propose.yml hands to apply_approved.yml, from the plans that site.yml has registered."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable
from hashlib import sha256

from ...module_utils._k8s.kinds import Obj, dig
from .._action.arguments import plain
from .options import Read


def artifact_name(read: Read) -> str:
    """The artifacts of job slices merge by their top-level keys, so each host has one. The hash tells a-b from a.b."""
    (host,) = read("inventory_hostname").values()
    return f"kueue_plan_{re.sub('[^A-Za-z0-9]', '_', host)}_{sha256(host.encode()).hexdigest()[:8]}"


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
    """A part with nothing left to do needs no approval, so that a job can be launched again for the rest of a fleet."""
    plan, now, then, parts = _plan(read), artifact(read), approved(read), []
    if (plan["changes"] or _risks(plan)) and now["digest"] != then.get("digest"):
        parts.append("the queues or the risks")
    if any(_installation_steps(read).values()) and now["installation_digest"] != then.get("installation_digest"):
        parts.append("the operators, settings, nodes or add-ons")
    return parts


def allow_entries(read: Read) -> list[str]:
    """What kueue_allow lacks for the gate to pass the plan."""
    refused = (risk for risk in _risks(_plan(read)) if "allowed" not in risk)
    return list(dict.fromkeys(f"{risk['code']}:{risk['subject']}" for risk in refused))


def _installation_steps(read: Read) -> Obj:
    """The plan's digest knows these only by their risks. A role that is turned off has no result, or an empty one."""

    def result(task: str, key: str, default: Iterable[object] = ()) -> list[object]:
        name = f"__kueue_{task}"
        return list(read(name).get(name, {}).get(key, default))

    return {
        "operator": result("operator_plan", "pending") and result("operator_plan", "summary"),
        "lws": result("lws_plan", "pending") and result("lws_plan", "summary"),
        "nodes": result("gpu_nodes_plan", "changes") + result("gpu_nodes_plan", "upcoming"),
        "openshift_ai": result("openshift_ai_check", "changes", result("openshift_ai_plan", "changes")),
        "appwrapper": result("appwrapper_plan", "changes"),
        "viz": result("viz_plan", "changes"),
    }


def _plan(read: Read) -> Obj:
    return dict(read("kueue_queues_result")["kueue_queues_result"]["plan"])


def _risks(plan: Obj) -> list[Obj]:
    return [finding for finding in plan["findings"] if finding["severity"] == "risk"]
