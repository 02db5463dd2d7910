"""Worked solutions in GSM8K's form, which many files copy: steps with `<<…>>` calculator marks, then `#### 18`."""

import re

from harness.data.numerals import read_number

_CALCULATOR_MARK = re.compile(r"<<[^<>]*>>")


def split_solution(text: str) -> tuple[str | None, str] | None:
    """The steps and the plain final number, or None if the text is not of that form."""
    steps, mark, ending = text.rpartition("####")
    if not mark or (number := read_number(ending.strip(), ".")) is None:
        return None
    return _CALCULATOR_MARK.sub("", steps).strip() or None, number
