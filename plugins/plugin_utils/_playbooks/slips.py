"""Variables that nothing reads. Most get a warning. One that holds a digest was meant as an approval."""

from __future__ import annotations

import re
from difflib import get_close_matches

from ...module_utils._k8s.wording import listing
from .._plan.digests import Approval
from . import approval, names
from .variables import Variables

_APPROVED = ("kueue_approved_digest", "kueue_queues_approved_digest")
_OFTEN_BARE = ("allow", "fail_on", "history", "layout", "pace", "prune", "retire", "undo_file", "wait_timeout")
_FORM_OF_PLAN = re.compile(r"[0-9a-f]{64}(?:\.[\w-]+)+")
_SHA256 = re.compile(r"(?<![@/\w])sha256:\s*([0-9a-f]{6,64})", re.IGNORECASE)  # not in an image's name or a URL
_BARE_HASH = re.compile(r"\s*([0-9a-f]{12,64})\s*", re.IGNORECASE)
_WORDS_FOR_DIGEST = ("digest", "approval", "approved", "fingerprint")
_WORDS_FOR_HASH = ("hash", "plan", "sha", "sha256")
_OTHER_THINGS_WITH_HASH = ("image", "images", "bundle", "catalog", "chart", "manifest", "release", "git", "commit")
_UNSPLIT = "_raw_params"  # where Ansible puts an extra variable that is not written as NAME=VALUE
_UNSPLIT_TEXT = "Text after -e that is not NAME=VALUE"
_UNSPLIT_HASH = re.compile(r"(?:approved|kueue)_digest\W+([0-9a-f]{12,64})\b", re.IGNORECASE)


def check(variables: Variables, writes: bool) -> str:
    """Gives the warnings. Returns why the run must not write, or nothing. No value is ever quoted."""
    _warn_of_bare_options(variables)
    unknown = [
        name
        for name in names.unknown_among(name for name in variables.raw if _is_like_ours(str(name)))
        if not (approval.is_artifact_name(name) or _is_registered(variables.raw[name]))
    ]
    if not unknown:
        return ""
    approvals = [*_APPROVED, *filter(approval.is_artifact_name, map(str, variables.raw))]
    feeding = variables.used_by(approvals)
    digests = {name: _digests_in(variables, name) for name in unknown if name not in feeding}
    approved = _approved(variables) if any(digests.values()) else ""
    stray = [name for name, held in digests.items() if held and not any(one and one in approved for one in held)]
    used = variables.used_by(name for name in names.known() if not name.endswith("_result"))
    for name in digests:
        if name in stray and not writes:
            variables.warn(f"{_stray([name])} A run that writes stops at it. Did you mean {_APPROVED[0]}?")
        elif name == _UNSPLIT and not digests[name] and names.PREFIX in str(variables.raw[name]):
            variables.warn(f"{_UNSPLIT_TEXT} has no effect. Write each variable as -e {names.PREFIX}NAME=VALUE.")
        elif not digests[name] and name not in used and _spelt(name).startswith(names.PREFIX):
            meant = " or ".join(names.meant_by(_spelt(name)))
            hint = f"Did you mean {meant}?" if meant else "If it is your own, give it another prefix."
            variables.warn(f"{name} is not a variable of gpuops.kueue, so it has no effect. {hint}")
    if not (stray and writes):
        return ""
    return (
        f"{_stray(stray)} Nothing was written. To apply only the plan that was approved, give its digest as "
        f"{_APPROVED[0]}. A variable of your own for another purpose needs another name, without the prefix kueue_."
    )


def _warn_of_bare_options(variables: Variables) -> None:
    """In a playbook of the user's own, such a variable may well have a use."""
    bare = [name for name in _OFTEN_BARE if name in variables.raw and names.PREFIX + name not in variables.raw]
    if bare and "__kueue_run" in variables.raw:
        for name in sorted(set(bare) - variables.used_by(names.known())):
            variables.warn(f"The variable {name} has no effect on gpuops.kueue. Did you mean {names.PREFIX}{name}?")


def _stray(strays: list[str]) -> str:
    holds, is_read = ("holds", "it") if len(strays) == 1 else ("each hold", "them")
    told = (_UNSPLIT_TEXT if name == _UNSPLIT else name for name in strays)
    return f"{listing(told)} {holds} what may be a plan's digest, but gpuops.kueue does not read {is_read}."


def _spelt(name: str) -> str:
    return name.lower().replace("-", "_")


def _is_like_ours(name: str) -> bool:
    """Other names with "digest" are mostly those of images."""
    spelt = _spelt(name)
    if spelt.startswith(names.PREFIX) or spelt in ("digest", _UNSPLIT):
        return True
    near = (_APPROVED[0], "approved_digest", "kueue_digest")
    return "dig" in spelt and bool(get_close_matches(spelt, near, cutoff=0.85))


def _is_registered(value: object) -> bool:
    """A task's result may have a plan in it, which nobody has given as an approval."""
    return (
        isinstance(value, dict) and "changed" in value and not value.keys().isdisjoint(("failed", "skipped", "results"))
    )


def _digests_in(variables: Variables, name: str) -> list[str]:
    """The hash of each. Empty text stands for a value that cannot be read, under a name that speaks of a digest."""
    words = _spelt(name).split("_")
    says_digest = any(get_close_matches(word, _WORDS_FOR_DIGEST, cutoff=0.8) for word in words if word != "dest")
    is_of_other = _is_of_something_else(words)
    found = []
    for text in variables.texts_in(name):
        if text is None:
            found += [""] * (says_digest and not is_of_other)
            continue
        found += [one[:64] for one in _FORM_OF_PLAN.findall(text) if Approval.parse(f"sha256:{one}")]
        found += _UNSPLIT_HASH.findall(text) if name == _UNSPLIT else ()
        if not is_of_other:
            found += _SHA256.findall(text)
            if says_digest or not set(words).isdisjoint(_WORDS_FOR_HASH):
                found += bare.groups() if (bare := _BARE_HASH.fullmatch(text)) else ()
    return found


def _is_of_something_else(words: list[str]) -> bool:
    """Whether a mere SHA-256 under this name is likely to be an image's or a file's."""
    if any(word == "plan" or word.startswith("appro") for word in words):
        return False
    is_checksum_of = "checksum" in words and words != ["kueue", "checksum"]
    return words == ["digest"] or is_checksum_of or not set(words).isdisjoint(_OTHER_THINGS_WITH_HASH)


def _approved(variables: Variables) -> str:
    """The digest to which the run is held."""
    in_force = next((name for name in reversed(_APPROVED) if name in variables.raw), "")
    return " ".join(
        filter(None, variables.texts_in(approval.artifact_name(variables) if approval.is_held(variables) else in_force))
    )
