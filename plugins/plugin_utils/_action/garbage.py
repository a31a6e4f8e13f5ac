"""Keeps Python's search for reference cycles out of a task."""

from __future__ import annotations

import gc
from collections.abc import Iterator
from contextlib import contextmanager

_FROZEN_BY_PYTHON = gc.get_freeze_count()


@contextmanager
def without_cycle_collection() -> Iterator[None]:
    """This process lives for one task. The search doubles the time to read a large snapshot, or to pack a module."""
    if gc.get_freeze_count() > _FROZEN_BY_PYTHON:  # what the last item of a loop left behind
        gc.unfreeze()
        gc.collect()
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()  # or the next allocation would start the search after all
        gc.enable()
