"""The options of a run, which people put at the top of a layout by mistake."""

from __future__ import annotations

from ....module_utils._k8s.wording import option_text

# Those of quota_plan. Its spec is in a package that this one may not import, so a test holds the two equal.
OPTIONS_OF_RUN = {
    *("manifests", "variables", "namespace", "snapshot", "scheduler", "at", "upcoming", "what_if", "guards", "owner"),
    *("allow", "apply", "approved_digest", "fail_on", "pace", "prune", "retire", "undo_file"),
    *("reports", "show", "wait", "wait_timeout"),
}


def is_option(key: object) -> bool:
    return str(key).removeprefix("kueue_") in OPTIONS_OF_RUN


def how_to_pass(key: str, value: object) -> str:
    word = str(value).lower() if isinstance(value, bool) else str(value) if isinstance(value, (str, int)) else ""
    option = option_text(key.removeprefix("kueue_"), word if word.isalnum() and len(word) < 20 else "")
    return f"Take it out of the layout, and give the run {option}."
