"""The questions to annotate as a text file to edit, and that file read back."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import dropwhile
from pathlib import Path

from harness.data.dataset import Example
from harness.engine.cache import fingerprint
from harness.errors import UsageError
from harness.prompts import shown
from harness.storage import replacing
from harness.study.choices import Unannotated

_HEADING = re.compile(r"^## .*\[([0-9a-f]{12})\][ \t]*$", re.MULTILINE)
_OPENING = """\
# Rationales

Under each question, write the steps that reach its answer; the closing "The answer is X." is added for you.
Keep the headings as they are. A question left blank is asked again.
"""


def _mark(dataset: str, example: Example) -> str:
    """Ties a rationale to the question's text, so that it cannot land on another after the dataset is edited."""
    return fingerprint(dataset, example.question, example.choices)[:12]


def briefing(item: Unannotated) -> str:
    lines = [shown(item.example.question, item.example.choices), f"Right answer: {item.example.gold}"]
    if item.model_answers:
        answers = (f"{answer or 'no answer'} ({count})" for answer, count in item.model_answers.most_common())
        lines.append("The model's answers: " + ", ".join(answers))
    return "\n".join(lines)


def write_worksheet(path: Path, items: Sequence[Unannotated]) -> None:
    parts = [_OPENING]
    for item in items:
        name = " ".join(f"{item.dataset}, question {item.example.id}".split())
        quoted = "\n".join(f"> {line}" for line in briefing(item).splitlines())
        parts.append(f"## {name} [{_mark(item.dataset, item.example)}]\n\n{quoted}\n\n\n")
    with replacing(path) as file:
        file.write("\n".join(parts).encode())


def read_worksheet(path: Path, pools: Iterable[tuple[str, Example]]) -> Iterator[tuple[str, Example, str]]:
    """Each rationale that has been written, with its dataset and question."""
    try:
        text = path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise UsageError(f"{path} is not UTF-8. Save it as UTF-8.") from error
    headings = list(_HEADING.finditer(text))
    if not headings:
        raise UsageError(f"{path} is not a file of questions that `harness annotate --file` wrote. Name a new one.")
    questions = {_mark(dataset, example): (dataset, example) for dataset, example in pools}
    for heading, end in zip(headings, [*(later.start() for later in headings[1:]), len(text)], strict=True):
        lines = text[heading.end() : end].strip().split("\n")
        rationale = "\n".join(dropwhile(lambda line: line.startswith(">"), lines)).strip()
        where = f"{path}, line {text.count(chr(10), 0, heading.start()) + 1}"
        if "> Right answer:" in rationale:
            raise UsageError(f"{where}: write below the quoted question, and keep the heading that follows as it was.")
        if rationale and heading[1] not in questions:
            raise UsageError(f"{where}: this question is in no pool of these cells. Has the dataset or a flag changed?")
        if rationale:
            yield *questions[heading[1]], rationale
