"""The former path of layout_and_manifests."""

from .layout_and_manifests import *  # noqa: F403
