"""Takes the place of every module in a copy of the collection. It notes its options, and does nothing."""

import json
import os

from ansible.plugins.action import ActionBase

PLAN = {
    "digest": "sha256:planned",
    "cluster": {"id": "an-id"},
    "verdict": {"status": "safe", "summary": "1 change."},
    "changes": [{"action": "create", "kind": "ResourceFlavor", "name": "cpu", "namespace": None, "fields": []}],
    "findings": [],
}
# Each leaves something to do, so that every task has its turn.
ANSWERS = {
    "cluster_info": {"summary": {"cluster": {"server": "a server"}}, "dest": "a file"},
    "install_info": {
        "pending": ["cert-manager", "jobset", "operator", "release", "settings"],
        "summary": ["Install it, né?"],
        "method": "olm",
        "frameworks": ["BatchJob"],
        "operator_version": "1.4.1",
        "scheduler": {"version": "0.18", "frameworks": ["BatchJob"]},
    },
    "node_taints": {"changes": ["patch Node/gpu-1"], "upcoming": [{"kind": "Node", "names": ["gpu-1"]}], "notes": []},
    "objects": {"changes": [{"action": "create", "kind": "Namespace", "name": "new", "namespace": None}]},
    "openshift_ai": {"changes": ["patch DataScienceCluster/dsc"], "installed": True, "ready": False, "notes": []},
    "quota_export": {"msg": "Exported.", "left_out": {}},
    "quota_plan": {"msg": "1 change.", "plan": PLAN, "unverified": 1, "written": []},
    "quota_render": {"msg": "Rendered.", "left_out": []},
    "uninstall": {"lost": ["Kueue"], "kept": [], "obstacles": []},
    "workload": {"job": "Job/team/train", "queue": "local-queue"},
}
# site.yml once called these modules one by one. Now quota_plan has their options as its parts, and asks them itself.
MODULES_OF_PARTS = {
    "lws": "install_info",
    "operator": "install_info",
    "nodes": "node_taints",
    "openshift_ai": "openshift_ai",
    "appwrapper": "objects",
    "viz": "objects",
}


class ActionModule(ActionBase):
    _supports_check_mode = True

    def run(self, tmp=None, task_vars=None):
        module, options, check = self._task.action.rpartition(".")[2], self._task.args, bool(self._task.check_mode)
        calls, answer = [(module, check, options)], ANSWERS.get(module, {})
        if check and "_step" in options:  # a gate, which only adds to what a playbook does
            calls = []
        elif check and "_parts" in options:
            calls, answer = calls_of_whole_plan(options)
        with open(os.environ["SPY_CALLS"], "a") as log:
            for module, check, options in calls:
                place = {"host": task_vars["inventory_hostname"], "batch": len(task_vars["ansible_play_batch"])}
                log.write(
                    json.dumps(place | {"module": module, "check": check, "options": options}, default=str) + "\n"
                )
        return {"changed": False, **answer}


def calls_of_whole_plan(options):
    from ..module_utils._api.connection import CONNECTION_SPEC
    from ..module_utils._parts.steps import STEPS, add_on_frameworks, with_frameworks
    from ..plugin_utils._action.arguments import plain
    from ..plugin_utils._action.parts import Parts

    options = plain(options)
    connection = {name: value for name, value in options.items() if name in CONNECTION_SPEC}
    answers = {name: ANSWERS[MODULES_OF_PARTS[name]] for name in options["_parts"]}
    given = {name: part["options"] for name, part in options["_parts"].items()}
    given["operator"] = with_frameworks(given["operator"], *add_on_frameworks(options["_parts"], True))
    more = {"lws": {"component": "lws"}, "openshift_ai": {"check_queues": False, "queue_plan": PLAN}}
    calls = [
        (module, module != "install_info", connection | given[name] | more.get(name, {}))
        for name, module in MODULES_OF_PARTS.items()
        if name in given
    ]
    parts = Parts(answers, scheduler=answers["operator"]["scheduler"])
    steps = [step for step, part in STEPS.items() if step != "slices" and part in (*given, "queues")]
    handed_on = {"_parts": answers, "_steps": steps, "_first_plan": {}}
    return [*calls, ("quota_plan", True, parts.options_under(options))], ANSWERS["quota_plan"] | handed_on
