"""The default reader: the answer that a reply commits to, or none."""

import re
from collections.abc import Sequence

from harness.data.dataset import AnswerType
from harness.scoring.stated.numerals import NUMERAL, value_of


def read_stated(
    reply: str,
    answer_type: AnswerType,
    question: str = "",
    choices: Sequence[str] | None = None,
    truncated: bool = False,
) -> str | None:
    _, marker, rest = reply.rpartition("nswer is")
    if truncated and not marker:
        return None
    if answer_type == "number":
        numbers = NUMERAL.findall(rest)
        return value_of(numbers[0 if marker else -1]) if numbers else None
    if answer_type == "choice":
        letter = re.search(r"\b[A-H]\b", rest)
        return letter[0] if letter else None
    if answer_type == "yes_no":
        word = re.search(r"\b(yes|no)\b", rest.lower())
        return word[0] if word else None
    text = rest.strip(" .\n\"'").casefold()
    if choices:
        return next((label for label in choices if label.casefold() == text), None)
    return text if marker else None
