"""What a catalog offers, from a package's PackageManifest."""

from __future__ import annotations

from dataclasses import dataclass

from .._k8s.errors import BadInput
from .._k8s.kinds import Obj, dig
from .._k8s.wording import listing
from .packages import version_in


@dataclass(frozen=True)
class Channel:
    name: str
    head: str
    versions: dict[str, str]  # by CSV
    install_modes: tuple[str, ...]  # those supported; empty if the catalog does not say

    def version_of(self, csv: str) -> str:
        return self.versions.get(csv) or version_in(csv)


def choose_channel(manifest: Obj, package: str, name: str | None, starting_csv: str | None) -> Channel:
    """OLM would accept a wrong channel or CSV and only fail to resolve it later, so both are refused here."""
    channels = {entry["name"]: _channel_of(entry) for entry in dig(manifest, "status", "channels") or ()}
    wanted = name or dig(manifest, "status", "defaultChannel")
    if wanted not in channels:
        raise BadInput(
            f"This cluster's catalog has no channel {wanted} for {package}",
            f"Set the channel to one of {listing(sorted(channels), 20)}.",
        )
    channel = channels[wanted]
    if starting_csv and starting_csv not in channel.versions:
        homes = sorted(other.name for other in channels.values() if starting_csv in other.versions)
        raise BadInput(
            f"The channel {wanted} of {package} has no {starting_csv}",
            f"Set the channel to {homes[-1]}, which has it."
            if homes
            else f"Set starting_csv to one of {listing(sorted(channel.versions), 20)}, or leave it out.",
        )
    return channel


def _channel_of(entry: Obj) -> Channel:
    versions = {item["name"]: item.get("version", "") for item in entry.get("entries") or ()}
    head = entry["currentCSV"]
    versions[head] = dig(entry, "currentCSVDesc", "version") or versions.get(head, "")
    modes = dig(entry, "currentCSVDesc", "installModes") or ()
    return Channel(entry["name"], head, versions, tuple(mode["type"] for mode in modes if mode.get("supported")))
