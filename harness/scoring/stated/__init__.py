"""The default reader: the answer that a reply commits to, or none."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from harness.data.dataset import AnswerType
from harness.scoring.stated import choice, label, number, text, yes_no
from harness.scoring.stated.asked import Asked
from harness.scoring.stated.body import end_of_turn, without_thinking
from harness.scoring.stated.commitments import ANSWER, commitments
from harness.scoring.stated.sentences import WINDOW, concludes, from_the_end

__all__ = ["read_stated"]


class _Reader(NamedTuple):
    committed: Callable[[str, Asked], str | None]
    concluded: Callable[[str, Asked], str | None]
    nouns: tuple[str, ...] = ANSWER


_READERS = {
    "number": _Reader(number.committed, number.concluded),
    "choice": _Reader(choice.committed, choice.concluded, choice.NOUNS),
    "yes_no": _Reader(yes_no.committed, yes_no.concluded),
    "text": _Reader(text.committed, text.concluded),
    "label": _Reader(label.committed, label.concluded, label.NOUNS),
}
_RETRACTION = re.compile(
    r"\b(?:wait|mistake|correction|recalculat\w++|reconsider\w*+|(?:that|this)(?:'s| is) (?:wrong|incorrect|not (?:right|correct|possible)))\b",
    re.I,
)
_TURN = re.compile(r"\b(?:however|but|actually|round)\b", re.I)


def read_stated(
    reply: str,
    answer_type: AnswerType,
    question: str = "",
    choices: Sequence[str] | None = None,
    truncated: bool = False,
) -> str | None:
    """The answer that `reply` states, spelt so that answers equal in value are equal strings.

    For `text` with `choices`, it is one of those labels. A `truncated` reply counts only for an answer that it
    committed to, in full, before the cut.
    """
    body = without_thinking(reply).lstrip()
    end = end_of_turn(body, question)
    if end < len(body):
        body, truncated = body[:end], False
    if not truncated:
        body = body.rstrip()
    if not body:
        return None
    reader = _READERS["label" if answer_type == "text" and choices else answer_type]
    asked = Asked(question, choices or ())
    for said, end in commitments(body, reader.nouns, truncated):
        answer = reader.committed(said, asked)
        if answer is None:
            continue
        rest = body[end:][-WINDOW:].strip()
        if len(rest) > 10:
            retracted = _RETRACTION.search(rest)
            if truncated:
                return None if retracted else answer or None
            last = next(from_the_end(rest))[0]
            if answer_type == "choice" and (overruled := choice.withdrawn(rest, asked)) is not None:
                return overruled or None
            wordy = len(said.split()) > 4 and "=" in rest
            if not answer or retracted or ((wordy or _TURN.search(rest)) and concludes(last)):
                answer = reader.concluded(rest, asked) or answer
        return answer or None
    return None if truncated else reader.concluded(body, asked) or None
