"""Saves each task's result and the recap for the tests' playbook runner, beside Ansible's usual output."""

import json
import os

from ansible.plugins.callback import CallbackBase


class CallbackModule(CallbackBase):
    CALLBACK_VERSION = 2.0
    CALLBACK_TYPE = "aggregate"
    CALLBACK_NAME = "sandbox_results"

    def _save(self, record):
        with open(os.environ["SANDBOX_RESULTS"], "a") as results:
            results.write(json.dumps(record, default=str) + "\n")

    def _save_task(self, status, outcome):
        # The attributes became public in ansible-core 2.19.
        prefix = "" if hasattr(outcome, "task") else "_"
        task, host, result = (getattr(outcome, prefix + name) for name in ("task", "host", "result"))
        status = "changed" if status == "ok" and result.get("changed") else status
        record = {"name": task.get_name(), "action": task.action, "host": host.get_name(), "status": status}
        self._save({**record, "result": dict(result)})

    def v2_runner_on_ok(self, result):
        self._save_task("ok", result)

    def v2_runner_on_failed(self, result, ignore_errors=False):
        self._save_task("failed", result)

    def v2_runner_on_skipped(self, result):
        self._save_task("skipped", result)

    def v2_runner_on_unreachable(self, result):
        self._save_task("unreachable", result)

    def v2_playbook_on_stats(self, stats):
        self._save({"recap": {host: stats.summarize(host) for host in stats.processed}, "stats": stats.custom})
