"""Where manifests.py still looks for read_text."""

from __future__ import annotations

from .files import read_text

__all__ = ["read_text"]
