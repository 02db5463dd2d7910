"""The built-in datasets' files, each in the format that it was published in."""

from collections.abc import Callable, Iterator
from typing import Annotated, Literal, TypeVar

from msgspec import DecodeError, Meta, Struct, json

from harness.data.dataset import Example
from harness.data.numerals import plain_number, read_number
from harness.data.options import without_letters
from harness.data.solutions import split_solution

Parser = Callable[[bytes], list[Example]]
Row = TypeVar("Row")
Letter = Literal["A", "B", "C", "D", "E"]


class _QuestionAndAnswer(Struct, gc=False):
    question: str
    answer: str


class _Aqua(Struct):
    question: str
    options: Annotated[list[str], Meta(min_length=5, max_length=5)]
    rationale: str
    correct: Letter


class _Svamp(Struct, rename="pascal"):
    body: str
    question: str
    answer: float


class _AsdivRow(Struct):
    input: str
    output: tuple[str]


class _Asdiv(Struct, rename="pascal"):
    instances: list[_AsdivRow]


class _SingleEq(Struct, rename={"question": "sQuestion", "solutions": "lSolutions"}):
    question: str
    solutions: tuple[float]


class _CsqaOption(Struct):
    label: Letter
    text: str


class _CsqaQuestion(Struct):
    stem: str
    choices: Annotated[list[_CsqaOption], Meta(min_length=5, max_length=5)]


class _Csqa(Struct, rename="camel"):
    question: _CsqaQuestion
    answer_key: Letter


class _StrategyQa(Struct):
    question: str
    answer: bool


class _Letters(Struct):
    examples: list[_QuestionAndAnswer]


def _lines(data: bytes, row_type: type[Row]) -> Iterator[Row]:
    decode = json.Decoder(row_type).decode
    for number, line in enumerate(data.split(b"\n"), 1):
        if line and not line.isspace():
            try:
                yield decode(line)
            except (DecodeError, UnicodeError) as error:
                raise ValueError(f"line {number}: {error}") from error


def _number(text: str, place: int) -> str:
    number = read_number(text.strip(), ".")
    if number is None:
        raise ValueError(f"question {place + 1} has no number for an answer")
    return number


def gsm8k(data: bytes) -> list[Example]:
    examples = []
    for place, row in enumerate(_lines(data, _QuestionAndAnswer)):
        rationale, gold = split_solution(row.answer) or (None, row.answer)
        examples.append(Example(str(place), row.question.strip(), _number(gold, place), rationale))
    return examples


def aqua(data: bytes) -> list[Example]:
    return [
        Example(
            str(place),
            row.question.strip(),
            row.correct,
            row.rationale.strip() or None,
            # Each option begins `A)`, and some rows then letter them again: `A)A)59`, `A)a. 4`.
            without_letters([option.partition(")")[2].strip() for option in row.options]),
        )
        for place, row in enumerate(_lines(data, _Aqua))
    ]


def svamp(data: bytes) -> list[Example]:
    return [
        Example(str(place), f"{row.body.strip()} {row.question.strip()}", plain_number(row.answer))
        for place, row in enumerate(json.decode(data, type=list[_Svamp]))
    ]


def asdiv(data: bytes) -> list[Example]:
    return [
        Example(str(place), row.input.strip(), _number(row.output[0], place))
        for place, row in enumerate(json.decode(data, type=_Asdiv).instances)
    ]


def singleeq(data: bytes) -> list[Example]:
    return [
        Example(str(place), row.question.strip(), plain_number(row.solutions[0]))
        for place, row in enumerate(json.decode(data, type=list[_SingleEq]))
    ]


def csqa(data: bytes) -> list[Example]:
    return [
        Example(
            str(place),
            row.question.stem.strip(),
            row.answer_key,
            choices=tuple(option.text.strip() for option in sorted(row.question.choices, key=lambda o: o.label)),
        )
        for place, row in enumerate(_lines(data, _Csqa))
    ]


def strategyqa(data: bytes) -> list[Example]:
    return [
        Example(str(place), row.question.strip(), "yes" if row.answer else "no")
        for place, row in enumerate(json.decode(data, type=list[_StrategyQa]))
    ]


def letters(data: bytes) -> list[Example]:
    return [
        Example(str(place), row.question.strip(), row.answer)
        for place, row in enumerate(json.decode(data, type=_Letters).examples)
    ]
