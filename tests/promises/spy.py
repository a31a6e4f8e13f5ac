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


class ActionModule(ActionBase):
    _supports_check_mode = True

    def run(self, tmp=None, task_vars=None):
        module = self._task.action.rpartition(".")[2]
        call = {
            "host": task_vars["inventory_hostname"],
            "batch": len(task_vars["ansible_play_batch"]),
            "module": module,
            "check": bool(self._task.check_mode),
            "options": self._task.args,
        }
        with open(os.environ["SPY_CALLS"], "a") as calls:
            calls.write(json.dumps(call, default=str) + "\n")
        return {"changed": False, **ANSWERS.get(module, {})}
