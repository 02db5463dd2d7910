"""Which of a sentence's numbers is the one that it is about."""

import re
from fractions import Fraction
from functools import lru_cache
from itertools import pairwise

from harness.scoring.stated.numerals import Numeral, number_words, numerals, spell

_OPERATOR_AFTER = re.compile(
    r"%?+\)?+(?: [A-Za-z/]++){0,3}?(?: \([^()]*+\))?+"
    r" ?(?:[-+×÷*/=≈x]|plus|minus|times|(?:divided|multiplied) by) ?\(*+(?:[$0-9-]|[xyn]\b)"
)
_OPERATORS_BEFORE = ("+", "×", "÷", "*", "/", " x", " plus", " minus", "divided by", "multiplied by")
_ASIDE = re.compile(
    r"\([^()]*+\)|\b(?:[Ss]ince|[Bb]ecause|[Ii]f|[Aa]ssuming|[Aa]fter|[Ww]hen|[Gg]iven|including|consisting)\b"
    r"(?:[^,:]|,(?=[0-9]))*+|, (?:with|as|not)\b.*+"
)
_INFERENCES = (", so ", " Therefore", " means ", " rounds ", " total of ", " totals ", "which equals ", " gives ")
_LINKING = ("= ", "≈ ", " is ", " are ", " be ", " was ", "equals ", "equal to ", "total of ", ": ", "approximately ")
_SETTING = (
    "in for of on at over after per every each the all these those his her their than with from within during "
    "first last next other day week year by to into among between"
).split()
_ORDINAL_ENDINGS = ("st", "nd", "rd", "th")
_COUNTED = re.compile(r"(?:[Hh]ow (?:many|much)|number of)(?: more| fewer| total| of the)?+ ([a-z]++(?: [a-z]++)?)")
_MEASURED = re.compile(
    r"\bin ((?:second|minute|hour|day|week|month|year|cent|dollar|inche|[a-z]*(?:meter|gram))s|feet)\b"
)
_NOT_UNITS = frozenset(("doe", "did", "do", "will", "would", "i", "are", "wa", "were", "can", "ha", "have", "of", "in"))
_UNIT = re.compile(r" ?(%|[A-Za-z]++(?: [a-z]++){0,2})")
_COMPOUND = re.compile(
    r" (hour|minute|year|week|f[eo][eo]t|dollar|pound)s?,?(?: and)? [0-9]++ (minute|second|month|day|inch|cent|ounce)"
)
_PARTS_IN = {
    ("hour", "minute"): 60,
    ("minute", "second"): 60,
    ("year", "month"): 12,
    ("week", "day"): 7,
    ("feet", "inch"): 12,
    ("foot", "inch"): 12,
    ("dollar", "cent"): 100,
    ("pound", "ounce"): 16,
}


def stands_alone(sentence: str, numeral: Numeral) -> bool:
    """Whether a number is affirmed, and neither a term of a calculation nor a part of a symbol."""
    value, start, end = numeral
    if not value or _OPERATOR_AFTER.match(sentence, end) or sentence.endswith(" not ", 0, start):
        return False
    before = sentence[:start].rstrip(" (")
    if before.endswith("-"):
        # Not a bullet, nor a dash after a word.
        return not before[:-1].rstrip()[-1:].isdigit() and not before.endswith((") -", "x -", "% -"))
    return len(before) < 2 or not before.endswith(_OPERATORS_BEFORE)


def is_setting(sentence: str, numeral: Numeral) -> bool:
    """Whether a number only sets the scene, as in `for 3 days`, `a 5-day trip` or `the 2nd year`."""
    _, start, end = numeral
    if sentence.startswith(_ORDINAL_ENDINGS, end) or (
        sentence.startswith("-", end) and sentence[end + 1 : end + 2].isalpha()
    ):
        return True
    before = sentence[max(start - 10, 0) : start].lower()
    return before[:-1].rpartition(" ")[2] in _SETTING and not before.endswith("total of ")


def is_given(value: str, question: str) -> bool:
    return value in _given(question)


def joined(sentence: str, found: list[Numeral], question: str, working: str) -> list[Numeral]:
    """The numbers, with `2 hours and 30 minutes` as one: in minutes if the question or the working is, or in hours."""
    for index, ((whole, start, middle), (part, _, end)) in enumerate(pairwise(found)):
        units = _COMPOUND.match(sentence, middle)
        if units and whole and part and (size := _PARTS_IN.get((units[1], units[2]))):
            total = Fraction(whole) * size + Fraction(part)
            asked = _asked_units(question)
            in_parts = any(unit.startswith(units[2]) for unit in asked) or (
                units[1] not in asked and f"{total} " in working
            )
            return [*found[:index], (spell(total if in_parts else total / size), start, end), *found[index + 2 :]]
    return found


def subject(sentence: str, found: list[Numeral], question: str, working: str, bold: set[str]) -> Numeral:
    """The likeliest of several numbers, the first of equals. `working` is the text that leads up to the sentence."""
    asides = [match.span() for match in _ASIDE.finditer(sentence)]
    last_equals = max(sentence.rfind("="), sentence.rfind("≈"))
    result = next((start for _, start, _ in found if start > last_equals >= 0), None)
    last_inference = max(map(sentence.rfind, _INFERENCES))
    last_worked = _last_result(working)
    given, asked = _given(question), _asked_units(question)

    def weight(numeral: Numeral) -> int:
        value, start, end = numeral
        unit = _UNIT.match(sentence, end)
        words = [word.rstrip("s") for word in unit[1].split()] if unit else [""]
        return (
            12 * (value in bold)
            + 6 * (start == result)
            + 4 * (words[0] in asked or (sentence[start] == "$" and "$" in asked))
            + 3 * (not asked.isdisjoint(words))
            + 3 * (value not in given)
            + 3 * (start > last_inference >= 0)
            + (value == last_worked)
            + sentence.endswith(_LINKING, 0, start)
            - 2 * is_setting(sentence, numeral)
            - 7 * any(left <= start < right for left, right in asides)
        )

    return max(found, key=weight)


def _last_result(working: str) -> str | None:
    _, equals, rest = working.rpartition("=")
    found = numerals(rest[:30]) if equals else None
    return found[0][0] if found else None


@lru_cache(maxsize=4096)
def _given(question: str) -> frozenset[str]:
    return frozenset(value for value, _, _ in numerals(question) + number_words(question))


@lru_cache(maxsize=4096)
def _asked_units(question: str) -> frozenset[str]:
    """The singular words for what the question's last sentence counts or measures."""
    asking = question[-300:].rstrip().rpartition(". ")[2]
    named = " ".join(_COUNTED.findall(asking) + _MEASURED.findall(asking))
    units = {word.rstrip("s") for word in named.split()} - _NOT_UNITS
    units.update(word for word in ("more", "fewer", "longer", "less") if f" {word} " in asking)
    if "percent" in asking:
        units |= {"%", "percent"}
    elif "dollar" in units or (
        "$" in question and "cent" not in units and "many" not in asking and "long" not in asking
    ):
        units.add("$")
    return frozenset(units)
