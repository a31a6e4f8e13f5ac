"""Waiting for a condition in a test."""

import time


def eventually(probe, what="the condition", timeout=60, interval=0.05):
    """The first true value that probe() returns."""
    deadline = time.monotonic() + timeout
    while not (value := probe()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {timeout} s for {what}")
        time.sleep(interval)
    return value
