"""Finding a file, and turning its bytes into text."""

from __future__ import annotations

import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from ....module_utils._kueue.validation.problems import InputError

MIB = 1 << 20
MOST_INPUT_BYTES = 32 * MIB  # far above real use; it is there to refuse a runaway file quickly
_VAULT_HEADER = "$ANSIBLE_VAULT;"


def _from_current_directory(name: str) -> Path:
    return Path(name).expanduser()


def _without_vault(ciphertext: bytes) -> bytes:
    raise ValueError("no vault password was given")


@dataclass(frozen=True)
class Files:
    """Either function may raise anything: Ansible's own errors are not known here."""

    resolve: Callable[[str], Path] = _from_current_directory
    decrypt: Callable[[bytes], bytes] = _without_vault

    def find(self, name: str) -> Path:
        if not name.strip():
            raise InputError("The path is empty.", "Give the path of a file, or leave the entry out.")
        if "\n" in name:
            raise InputError(
                "Text is taken as a path, but this has several lines.",
                "Give the file's path, or turn the text into data with the from_yaml filter.",
            )
        remedy = "Check the path. A relative one is looked for beside the playbook, then in the current folder."
        try:
            path = self.resolve(name)
            found = path.exists()
        except Exception as error:
            raise InputError(f"The path cannot be found: {_first_line(error)}", remedy) from error
        if not found:
            raise InputError("There is no such file or folder.", remedy)
        return path

    def read(self, path: Path, most_bytes: int, fallback: str = "") -> str:
        try:
            if not path.is_file():
                raise InputError("This is not a file.", "Give the path of a YAML or JSON file.")
            check_size(path.stat().st_size, most_bytes)
            text = decode(path.read_bytes(), fallback)
        except OSError as error:
            raise InputError(f"The file cannot be read: {error.strerror}.", "Check its permissions.") from error
        return self.open_vault(text) if text.startswith(_VAULT_HEADER) else text

    def open_vault(self, ciphertext: str) -> str:
        try:
            plaintext = self.decrypt(ciphertext.replace("\r\n", "\n").strip().encode())
        except Exception as error:
            raise InputError(
                f"The vaulted text cannot be opened: {_first_line(error)}",
                "Give its password with --ask-vault-pass, --vault-password-file or a vault credential.",
            ) from error
        return decode(plaintext)


def check_size(size: int, most_bytes: int) -> None:
    if size > most_bytes:
        raise InputError(
            f"The input has {size:,} bytes, and the limit is {most_bytes // MIB} MiB.",
            "Check that this is the right file, or split it.",
        )


def decode(data: bytes, fallback: str = "") -> str:
    """`fallback` is the encoding of a file that has no mark and is not UTF-8."""
    encoding = json.detect_encoding(data)
    try:
        return data.decode(encoding)
    except UnicodeDecodeError as error:
        if fallback and encoding.startswith("utf-8"):
            return data.decode(fallback, "replace")
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError("The file is neither UTF-8 nor UTF-16 text.", "Save it as UTF-8.", line) from error


def _first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0].rstrip(".") + "."
