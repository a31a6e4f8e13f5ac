"""Runs the module of this name, and shows what it waits for."""

from __future__ import annotations

from ..plugin_utils._action.narrating import NarratedModule


class ActionModule(NarratedModule):
    pass
