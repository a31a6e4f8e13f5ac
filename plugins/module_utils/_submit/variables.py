"""The option `variables`, for a job that is really sent."""

from __future__ import annotations

from .._k8s.errors import BadInput
from .._k8s.kinds import Obj
from .._kueue.validation.problems import dotted
from .._kueue.validation.shapes import Reading
from .._kueue.validation.variables import (
    GIVE_VALUES,
    OR_ESCAPE,
    Filling,
    is_from_a_server,
    is_note,
    is_script,
    read_variables,
    without_values,
)


def with_variables(job: Obj, given: Obj) -> Obj:
    reading = Reading()
    filling = Filling(read_variables(given, reading))
    filled: Obj = filling.filled(job)
    problems = [one._replace(path=("variables", *one.path)) for one in reading.problems] + filling.reading.problems
    if problems:
        raise BadInput(f"{dotted(problems[0].path)} {problems[0].cause}.", problems[0].remedy)
    if missing := [
        (name, dotted(path))
        for name, path in filling.blanks
        if not (is_script(path) or is_note(path) or is_from_a_server(path))
    ]:
        raise BadInput(without_values(missing, filling.values), f"{GIVE_VALUES} {OR_ESCAPE}")
    return filled
