"""Which tasks of which roles site.yml includes, in their order."""

from __future__ import annotations

from ...module_utils._k8s.kinds import Obj, dig
from .options import Read


def add_ons(read: Read, enabled: Obj) -> list[Obj]:
    """The tasks that hand the add-ons' options to the plan."""
    viz = read("kueue_viz_version", "kueue_viz_state") if enabled["viz"] else {}
    needs_version = not viz.get("kueue_viz_version") and viz.get("kueue_viz_state", "present") == "present"
    return _due(
        ("lws", "_part", enabled["lws"]),
        ("appwrapper", "_part", enabled["appwrapper"]),
        ("operator", "plan", enabled["viz"] and needs_version),  # KueueViz follows the version of Kueue
        ("viz", "_part", enabled["viz"]),
    )


def steps(read: Read, enabled: Obj, planned: list[str], answers: Obj) -> list[Obj]:
    """The tasks that write what the plan has found."""
    if not (planned or enabled["appwrapper"] or enabled["viz"]):
        return []
    return _due(
        ("lws", "install", dig(answers, "lws", "pending")),
        ("operator", "install", dig(answers, "operator", "pending")),
        ("gpu_nodes", "_slice", "slices" in planned),
        ("queues", "apply", "queues" in planned),
        # After the queues, so that a job which is admitted meanwhile has its flavor's tolerations.
        ("gpu_nodes", "_taint", "nodes" in planned),
        ("appwrapper", "main", enabled["appwrapper"]),
        ("viz", "main", enabled["viz"]),
    ) + (_of_openshift_ai(read, answers) if "openshift-ai" in planned else [])


def _of_openshift_ai(read: Read, answers: Obj) -> list[Obj]:
    """It comes last, when its default queues can no longer bypass the teams' quotas."""
    part, is_check = read("__kueue_site_openshift_ai", "ansible_check_mode").values()
    frameworks = dig(answers, "operator", "scheduler", "frameworks") or ()
    return _due(
        ("openshift_ai", "_switch", part["options"]["projects"] and not is_check),
        ("openshift_ai", "_connect", True),
        ("openshift_ai", "_frameworks", not set(part["frameworks"]) <= set(frameworks)),
    )


def _due(*rows: tuple[str, str, object]) -> list[Obj]:
    return [{"role": f"kueue_{role}", "tasks": tasks} for role, tasks, is_due in rows if is_due]
