"""The thesis's reader, kept for comparison: whatever comes last is the answer."""

import re
from collections.abc import Sequence

from harness.data.dataset import AnswerType
from harness.scoring.stated.numerals import MAX_DIGITS

_NUMBER = re.compile(r"-?[0-9]+\.?[0-9]*")
_WORD = re.compile(r"\w+")


def read_last(reply: str, answer_type: AnswerType, choices: Sequence[str] | None = None) -> str | None:
    """The last number, rounded; the last capital that could be an option's letter; the last yes or no, or word."""
    if answer_type == "number":
        return _last_number(reply)
    if answer_type == "choice":
        letters = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"[: len(choices) if choices else 5]
        position = max(map(reply.rfind, letters))
        return reply[position] if position >= 0 else None
    if answer_type == "text" and choices:
        return _last_label(reply.casefold(), choices)
    words: list[str] = _WORD.findall(reply.casefold())
    return next((word for word in reversed(words) if answer_type == "text" or word in ("yes", "no")), None)


def _last_number(reply: str) -> str | None:
    numbers = _NUMBER.findall(reply.replace(",", ""))
    return str(round(float(numbers[-1]))) if numbers and len(numbers[-1]) <= MAX_DIGITS else None


def _last_label(reply: str, labels: Sequence[str]) -> str | None:
    """The label that ends last; the longer where two end together, as `not spam` and `spam` do."""
    found = [
        (start + len(label), len(label), label) for label in labels if (start := reply.rfind(label.casefold())) >= 0
    ]
    return max(found)[2] if found else None
