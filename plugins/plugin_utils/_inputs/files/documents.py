"""The forms that an input may take (values, files, folders, overlays), as values that know their place."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

from ....module_utils._k8s.finding import Finding
from ....module_utils._k8s.wording import option_text
from ....module_utils._k8s.yaml_documents import items_of
from ....module_utils._kueue.validation.problems import UNREADABLE, InputError, KeyPath, Problem, dotted, shortened
from ....module_utils._kueue.validation.scalars import MOST_LEVELS, Unquoted
from . import kustomize
from .locating import MOST_INPUT_BYTES, Files
from .sharing import sharing_hook
from .yaml_reader import Parsed, parse_yaml, too_deep

ENDINGS = (".yaml", ".yml", ".json")
_JSON_START = re.compile(r"\s*[\[{]")
_SAVED_SNAPSHOT_START = '{"apiVersion":"gpuops.kueue/v1","kind":"Snapshot",'
_SPACE = re.compile(r"\s*")


class Document(NamedTuple):
    value: Any
    locate: Callable[[KeyPath], str]
    path: KeyPath = ()
    unfilled: frozenset[KeyPath] = frozenset()  # where it has a ${NAME} that is reported elsewhere

    @classmethod
    def inline(cls, value: Any, option: str) -> Document:
        return cls(value, lambda path: dotted((option, *path)))

    def part(self, key: str | int) -> Document:
        return Document(self.value[key], self.locate, (*self.path, key))

    def parts(self) -> Iterator[Document]:
        return map(self.part, range(len(self.value)))

    def place(self, *path: str | int) -> str:
        return self.locate((*self.path, *path))

    def findings(self, problems: Iterable[Problem], subject: str) -> list[Finding]:
        return [
            Finding(code, "error", subject, f"{dotted(path) or 'This'} {cause}.", remedy, self.place(*path))
            for path, cause, remedy, code in problems
            if path not in self.unfilled
        ]


@dataclass
class Reader:
    """Reads on after a fault, and collects a finding for each."""

    files: Files
    most_bytes: int = MOST_INPUT_BYTES
    findings: list[Finding] = field(default_factory=list)

    def objects(self, entries: Document) -> Iterator[Document]:
        """Each object that an option's value holds or names."""
        for entry in _flattened(entries):
            if isinstance(entry.value, str):
                for document in self._path(entry):
                    yield from _flattened(document)
            else:
                yield entry

    def single(self, entry: Document) -> Document | None:
        """The entry itself or, if it is a path, the one document of that file."""
        if not isinstance(entry.value, str):
            return entry
        name = str(entry.value)
        try:
            documents = self._not_empty(self._file(self.files.find(name), name))
        except InputError as error:
            self._failed(error, entry)
            return None
        if len(documents) > 1:
            message = f"The file holds {len(documents)} documents, and one is expected."
            remedy = f"Join them into one. A file of Kubernetes objects goes under {option_text('manifests')}."
            self.findings.append(Finding(UNREADABLE, "error", name, message, remedy, documents[1].place()))
            return None
        return documents[0]

    def _path(self, entry: Document) -> list[Document]:
        name, known = str(entry.value), len(self.findings)
        try:
            path = self.files.find(name)
            if path.name in kustomize.KUSTOMIZATION_NAMES:
                path = path.parent
            documents = self._folder(path, name, set()) if path.is_dir() else self._file(path, name)
            return documents if len(self.findings) > known else self._not_empty(documents)
        except InputError as error:
            self._failed(error, entry)
            return []

    def _failed(self, error: InputError, entry: Document) -> None:
        name = entry.value
        self.findings.append(error.finding(str(name) if name.strip() and name.isprintable() else entry.place()))

    @staticmethod
    def _not_empty(documents: list[Document]) -> list[Document]:
        # A failed `oc get > file` leaves an empty file, which must not pass for an empty cluster or layout.
        if not documents:
            raise InputError("There is no YAML or JSON document in it.", "Check the path, or leave it out.")
        return documents

    def _folder(self, folder: Path, name: str, visited: set[Path]) -> list[Document]:
        try:
            if kustomize.is_overlay(folder):
                return self._parse(kustomize.build(folder, self.most_bytes), f"{name} (kustomize output)")
            visited.add(folder.resolve())
            children = [(child, child.is_dir()) for child in sorted(folder.iterdir()) if child.name[0] != "."]
        except OSError as error:
            raise InputError(f"The folder cannot be read: {error.strerror}.", "Check its permissions.") from error
        documents: list[Document] = []
        for child, is_folder in children:
            child_name = f"{name.rstrip('/')}/{shortened(child.name)}"
            try:
                if is_folder and child.resolve() not in visited:
                    documents += self._folder(child, child_name, visited)
                elif not is_folder and child.suffix.lower() in ENDINGS:
                    documents += (one for one in self._file(child, child_name) if one.value != {})
            except InputError as error:
                self.findings.append(error.finding(child_name))
        return documents

    def _file(self, path: Path, name: str) -> list[Document]:
        return self._parse(self.files.read(path, self.most_bytes), name)

    def _parse(self, text: str, name: str) -> list[Document]:
        values = _parse_json(text)
        locate: Callable[[KeyPath], str]
        if values is None:
            parsed = parse_yaml(text, self.files.open_vault)
            values, locate = parsed.documents, partial(_file_and_line, name, parsed)
        else:
            locate = self._json_locator(text, name, several=len(values) > 1)
        return [Document(value, locate, (index,)) for index, value in enumerate(values) if value is not None]

    def _json_locator(self, text: str, name: str, several: bool) -> Callable[[KeyPath], str]:
        """The json module is fast but knows no lines, so the YAML parser finds them, once one is asked for."""

        @cache
        def lines() -> Parsed | None:
            if several or len(text) > MOST_INPUT_BYTES:
                return None
            try:
                return parse_yaml(text.replace("\t", " ").replace("\\u", "\\\\u"), self.files.open_vault)
            except InputError:
                return None

        def locate(path: KeyPath) -> str:
            parsed = lines()
            return _file_and_line(name, parsed, path) if parsed else f"{name}:{dotted(path if several else path[1:])}"

        return locate


def _file_and_line(name: str, parsed: Parsed, path: KeyPath) -> str:
    return f"{name}:{parsed.line_of(path)}"


def _unique_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    mapping = dict(pairs)
    if len(mapping) < len(pairs):
        raise ValueError("a key is given twice")
    return mapping


def _parse_json(text: str) -> list[Any] | None:
    """The values of a JSON stream. On any fault it is None, and the YAML parser reads the text or names the line."""
    if not _JSON_START.match(text):
        return None
    # Looking for repeated keys doubles the time, and a file that cluster_info saved has none.
    check, share = (None, sharing_hook()) if text.startswith(_SAVED_SNAPSHOT_START) else (_unique_keys, None)
    decoder = json.JSONDecoder(object_hook=share, object_pairs_hook=check, parse_float=Unquoted, parse_constant=str)
    values, end = [], 0
    try:
        while (start := _SPACE.match(text, end).end()) < len(text):  # type: ignore[union-attr]  # it always matches
            value, end = decoder.raw_decode(text, start)
            values.append(value)
    except ValueError:
        return None
    except RecursionError as error:
        raise too_deep(1) from error
    return values


def _flattened(document: Document) -> Iterator[Document]:
    """Lists, and objects of kind List, give their items."""
    value = document.value
    if len(document.path) > MOST_LEVELS:
        yield document
    elif isinstance(value, (list, tuple)):
        for part in document.parts():
            yield from _flattened(part)
    elif (items := items_of(value)) is not None:
        yield from _flattened(Document(items, document.locate, (*document.path, "items")))
    elif value is not None:
        yield document
