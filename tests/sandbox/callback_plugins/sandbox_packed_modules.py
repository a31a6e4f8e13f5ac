"""Lets the runs of one test session share the modules that Ansible has packed, as the tasks of one run do.

Packing is about a tenth of a run. The folder in SANDBOX_PACKED_MODULES must serve only one copy of the collection.
"""

import os
from contextlib import suppress
from pathlib import Path

from ansible import constants
from ansible.plugins.callback import CallbackBase


class CallbackModule(CallbackBase):
    CALLBACK_VERSION = 2.0
    CALLBACK_TYPE = "aggregate"
    CALLBACK_NAME = "sandbox_packed_modules"

    def __init__(self):
        super().__init__()
        self._shared = os.environ.get("SANDBOX_PACKED_MODULES")
        self._own = Path(constants.DEFAULT_LOCAL_TMP, "ansiballz_cache")
        self.disabled = not self._shared

    def v2_playbook_on_start(self, playbook):
        _link(Path(self._shared), self._own)

    def v2_playbook_on_stats(self, stats):
        _link(self._own, Path(self._shared))


def _link(source, target):
    target.mkdir(exist_ok=True)
    for file in source.glob("ansible_collections.gpuops.kueue.*"):
        if not file.name.endswith((".lock", "-part")):
            with suppress(OSError):
                os.link(file, target / file.name)
