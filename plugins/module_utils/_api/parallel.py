"""Requests side by side, one thread for each kept-alive connection."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterable
from typing import TypeVar

from .transport import CONNECTIONS

T = TypeVar("T")
R = TypeVar("R")


def in_parallel(work: Callable[[T], R], items: Iterable[T]) -> list[R]:
    """The results in order. After a failure nothing more is begun, and it is raised once the rest has ended."""
    waiting = list(enumerate(items))[::-1]
    results: dict[int, R] = {}
    failures: list[Exception] = []

    def drain() -> None:
        while not failures:
            try:
                index, item = waiting.pop()
            except IndexError:
                return
            try:
                results[index] = work(item)
            except Exception as error:
                failures.append(error)

    threads = [threading.Thread(target=drain, daemon=True) for _each in range(min(len(waiting), CONNECTIONS) - 1)]
    for thread in threads:
        thread.start()
    drain()
    for thread in threads:
        thread.join()
    if failures:
        raise failures[0]
    return [results[index] for index in range(len(results))]
