"""Bare answers: their one spelling, and whether one matches the gold."""

from fractions import Fraction

from harness.data.dataset import AnswerType
from harness.scoring.stated.numerals import NUMERAL, value_of


def canonical(text: str, answer_type: AnswerType) -> str | None:
    if answer_type == "number":
        found = NUMERAL.search(text)
        return value_of(found[0]) if found else None
    return (text.strip().upper() if answer_type == "choice" else text.strip().casefold()) or None


def matches(answer: str, gold: str, answer_type: AnswerType) -> bool:
    ours = canonical(answer, answer_type)
    return ours is not None and ours == canonical(gold, answer_type)


def numbers_in(text: str) -> list[float]:
    return [float(Fraction(value)) for numeral in NUMERAL.findall(text) if (value := value_of(numeral))]
