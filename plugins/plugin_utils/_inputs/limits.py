"""How much input is read. Each limit is far above real use, and is there to refuse a runaway file quickly."""

from __future__ import annotations

MIB = 1 << 20

MOST_INPUT_BYTES = 32 * MIB
MOST_SNAPSHOT_BYTES = 1024 * MIB
MOST_ALIASED_VALUES = 1_000_000
MOST_KUSTOMIZE_SECONDS = 120
