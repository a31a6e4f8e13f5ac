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
    numbered = list(enumerate(items))
    waiting = iter(numbered)  # shared by the threads
    results: dict[int, R] = {}
    failures: list[Exception] = []

    def drain() -> None:
        while not failures and (job := next(waiting, None)):
            index, item = job
            try:
                results[index] = work(item)
            except Exception as error:
                failures.append(error)

    threads = [threading.Thread(target=drain, daemon=True) for _each in range(min(len(numbered), CONNECTIONS) - 1)]
    for thread in threads:
        thread.start()
    drain()
    for thread in threads:
        thread.join()
    if failures:
        raise failures[0]
    return [results[index] for index in range(len(results))]
