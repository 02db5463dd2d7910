"""Which of a sentence's numbers is the one that it is about."""

import re
from functools import lru_cache

from harness.scoring.stated.numerals import Numeral, number_words, numerals

_ASIDE = re.compile(
    r"\([^()]*+\)|\b(?:[Ss]ince|[Bb]ecause|[Ii]f|[Aa]ssuming|[Aa]fter|[Ww]hen|[Gg]iven|which|including|consisting)\b"
    r"(?:[^,:]|,(?=[0-9]))*+|, (?:with|or|as|not|leaving)\b.*+"
)
_OPERATOR_AFTER = re.compile(r"%?+\)?+(?: [A-Za-z/]++){0,3}?(?: \([^()]*+\))?+ ?(?:[+×÷*/=≈]|[-x] ?)(?= ?[$(0-9-])")
_OPERATOR_BEFORE = re.compile(r"(?:[+×÷*/]|[^\s:] ?- |[0-9)]-|[ 0-9)]x) ?\(?\Z")
_RESULT = re.compile(
    r"(?:[=≈]|\bequals|\bequal to|\bis|\bare|\bbe|\bwas|\btotal of|:) ?(?:approximately |about |Rs\.? ?)?\Z"
)
_CIRCUMSTANCE = re.compile(
    r"\b(?:in|for|of|on|at|over|after|per|every|each|the|all|these|those|his|her|their|than|with|from|within|during"
    r"|first|last|next|other|day|week|year|by|to|and|or|into|among|between) \Z",
    re.IGNORECASE,
)
_ASKED_UNIT = re.compile(r"(?:[Hh]ow (?:many|much)(?: more| fewer| total)?|number of|\bin) ([a-z]++)")
_NEXT_WORDS = re.compile(r" ?(%|[A-Za-z]++(?: [a-z]++)?)")


def stands_alone(sentence: str, numeral: Numeral) -> bool:
    """Whether a number is neither a term of a calculation nor a part of a symbol."""
    value, start, end = numeral
    return bool(value) and not (
        _OPERATOR_AFTER.match(sentence, end) or _OPERATOR_BEFORE.search(sentence, max(start - 5, 0), start)
    )


def is_circumstance(sentence: str, numeral: Numeral) -> bool:
    """Whether a number only sets the scene, as in `for 3 days` or `the 5-day trip`."""
    _, start, end = numeral
    if sentence.startswith("-", end) and sentence[end + 1 : end + 2].isalpha():
        return True
    found = _CIRCUMSTANCE.search(sentence, max(start - 9, 0), start)
    return found is not None and not sentence.endswith("total of ", 0, start)


def is_given(value: str, question: str) -> bool:
    return value in _given(question)


def subject(sentence: str, found: list[Numeral], question: str, working: str, bold: set[str]) -> Numeral:
    """The likeliest of several numbers. `working` is the text that leads up to the sentence."""
    asides = [match.span() for match in _ASIDE.finditer(sentence)]
    last_result = _last_result(working)
    equals = max(
        (start for _, start, _ in found if sentence[max(start - 2, 0) : start].strip() in ("=", "≈")), default=-1
    )
    asked = _asked_units(question)

    def weight(numeral: Numeral) -> int:
        value, start, end = numeral
        unit = _NEXT_WORDS.match(sentence, end)
        return (
            W[0] * (value in bold)
            + W[1] * (start == equals)
            + W[2] * (value == last_result)
            + W[3] * (not is_given(value, question))
            + W[4] * (unit is not None and any(word.rstrip("s") in asked for word in unit[1].split()))
            + W[5] * (_RESULT.search(sentence, max(start - 24, 0), start) is not None)
            - W[6] * is_circumstance(sentence, numeral)
            - W[7] * any(left <= start < right for left, right in asides)
            + W[8] * (sentence[start] == "$" and "$" in asked)
        )

    return max(found, key=weight)


W = [8, 4, 2, 3, 2, 1, 2, 4, 2]


def _last_result(working: str) -> str | None:
    _, equals, rest = working.rpartition("=")
    found = numerals(rest[:30]) if equals else None
    return found[0][0] if found else None


@lru_cache(maxsize=4096)
def _given(question: str) -> frozenset[str]:
    return frozenset(value for value, _, _ in numerals(question) + number_words(question))


@lru_cache(maxsize=4096)
def _asked_units(question: str) -> frozenset[str]:
    asking = question[-300:].rstrip().rpartition(". ")[2]
    units = {unit.rstrip("s") for unit in _ASKED_UNIT.findall(asking)} - {"the", "a", "i", "doe", "did", "will"}
    if "percent" in asking:
        units |= {"%", "percent"}
    elif "dollar" in units or ("$" in question and "many" not in asking and "long" not in asking):
        units.add("$")
    return frozenset(units)
