"""Rationales that the user has written: `annotations/DATASET.jsonl`, one a line."""

from collections.abc import Sequence
from pathlib import Path
from urllib.parse import quote

import msgspec

from harness.data.dataset import Example
from harness.errors import UsageError
from harness.prompts import shown
from harness.storage import replacing

FORMAT = 1


class _Line(msgspec.Struct, kw_only=True):
    format: int = FORMAT
    id: str = ""
    question: str
    rationale: str


def _identity(question: str) -> str:
    return " ".join(question.split())


class Annotations:
    """A rationale belongs to a question's text, so it follows the question when rows are added or moved."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._loaded: dict[str, dict[str, _Line]] = {}

    def path(self, dataset: str) -> Path:
        return self._folder / f"{quote(dataset, safe='')}.jsonl"

    def _read(self, dataset: str) -> dict[str, _Line]:
        path, number, found = self.path(dataset), 1, {}
        try:
            for number, text in enumerate(path.read_text("utf-8-sig").split("\n") if path.exists() else (), 1):  # noqa: B007
                if text.strip():
                    line = msgspec.json.decode(text, type=_Line)
                    if line.format != FORMAT:
                        raise ValueError(f"it has format {line.format}; upgrade harness")
                    found[_identity(line.question)] = line
        except OSError as error:
            raise UsageError(f"cannot read {path}: {error.strerror}") from error
        except UnicodeDecodeError as error:
            raise UsageError(f"{path} is not UTF-8. Save it as UTF-8.") from error
        except ValueError as error:
            raise UsageError(f"{path}, line {number}: {error}") from error
        return found

    def load(self, dataset: str) -> dict[str, _Line]:
        if dataset not in self._loaded:
            self._loaded[dataset] = self._read(dataset)
        return self._loaded[dataset]

    def rationale(self, dataset: str, example: Example) -> str | None:
        """The user's rationale for this question, or else the dataset's own."""
        lines = self.load(dataset)
        line = lines.get(_identity(shown(example.question, example.choices))) if lines else None
        return (line and line.rationale.strip()) or example.rationale

    def has_newer(self, dataset: str, example: Example, than: float) -> bool:
        """Whether this question has a rationale, in a file that was changed after that time."""
        known = _identity(shown(example.question, example.choices)) in self.load(dataset)
        return known and self.path(dataset).stat().st_mtime > than

    def add(self, written: Sequence[tuple[str, Example, str]]) -> None:
        """Save rationales at once. Each file is read again first, in case another terminal has added to it."""
        changed = {dataset: self._read(dataset) for dataset in {dataset for dataset, _, _ in written}}
        for dataset, example, rationale in written:
            question = shown(example.question, example.choices)
            changed[dataset][_identity(question)] = _Line(id=example.id, question=question, rationale=rationale)
        for dataset, lines in changed.items():
            with replacing(self.path(dataset)) as file:
                file.write(msgspec.json.Encoder().encode_lines(lines.values()))
        self._loaded |= changed
