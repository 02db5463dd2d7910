"""Reading a number."""

import re
from fractions import Fraction
from itertools import islice

from harness.scoring.stated.asked import NO_ANSWER, Asked
from harness.scoring.stated.markup import plain
from harness.scoring.stated.numerals import Numeral, number_words, numerals
from harness.scoring.stated.quantities import is_given, is_setting, joined, stands_alone, subject
from harness.scoring.stated.sentences import breaks_off, closing, concludes, from_the_end, gives_up, without_remarks

_MOST_SENTENCES = 8
_WORKING = 300

_HEDGES = re.compile(
    r"(?:[\W_]|approximately|approx|about|around|roughly|exactly|indeed|still|therefore|just|either|between|Rs|USD)*+"
)
_RIVAL = re.compile(r"%?(?: or | to |-|,| and ) ?\$?[0-9]")
_SPACED_THOUSANDS = re.compile(r"[0-9]{1,3}(?: [0-9]{3})++(?![0-9/])")
_DENIAL = re.compile(r"none|null|unknown|undefined|n/a|infinit|∞|impossible|indeterminate|not (?:a |poss|det)", re.I)
# `This answer is based on 3 assumptions` describes the answer without giving it.
_DESCRIPTION = re.compile(r"(?:not|correct|right|wrong|in|an?|\w+(?:ed|ble|ent)|valid|given|the same|less|greater)\b")
_SECOND_THOUGHT = re.compile(r"\b(?:However|But|Actually|Wait|[Rr]ound(?:ed|ing)?)\b")
_SUPPOSITION = re.compile(r"\b(?:[Ii]f|[Hh]ad)\b[^.]*\bwould\b")
_BOLD = re.compile(r"\*\*([^*]++)\*\*")


def committed(said: str, asked: Asked) -> str | None:
    """The number that a commitment opens with, or else the one that it is about."""
    text = plain(said)
    found = numerals(text) or number_words(text)
    if found and found[0][1] == 0 and text[found[0][2] :] in ("", "."):
        return found[0][0]
    if _DENIAL.match(text) or (not found and gives_up(text)):
        return NO_ANSWER
    if not found:
        return None
    if spaced := _SPACED_THOUSANDS.match(text):
        return committed(spaced[0].replace(" ", ""), asked)
    first, *others = joined(text, found, asked.question, "")
    if _HEDGES.fullmatch(text, 0, first[1]):
        if stands_alone(text, first):
            has_rival = others and _RIVAL.match(text, first[2]) and not _same_amount(first[0], others[0][0])
            return NO_ANSWER if has_rival else first[0]
        if len(found) == 1:
            return NO_ANSWER
    if _DESCRIPTION.match(text) and not text.startswith(("a total", "in total")):
        return None
    answer = in_sentence(said, asked.question, "")
    return NO_ANSWER if answer is None and _HEDGES.fullmatch(text, 0, first[1]) else answer


def concluded(text: str, asked: Asked) -> str | None:
    """The number in the last sentence that gives a result."""
    if breaks_off(text):
        return None
    sentence, start = next(from_the_end(text), ("", 0))
    if concludes(sentence) and (answer := _result(sentence, start, text, asked.question)) is not None:
        return answer
    main = without_remarks(text)
    answer = _last_result(main, asked.question)
    return _last_result(text, asked.question) if answer is None and len(main) < len(text) else answer


def revised(said: str, rest: str, asked: Asked) -> str | None:
    """The later result, where a commitment only opened the working or was then corrected."""
    rest = without_remarks(rest, has_result=True)
    if not rest or _SUPPOSITION.search(rest):
        return None
    opens_with_words = plain(said)[:2].isalpha() and not _bold_values(said)
    heads_a_list = opens_with_words and rest.startswith("- ") and ":" in said
    works_on = _SECOND_THOUGHT.search(rest) or (opens_with_words and "=" in rest)
    return (concluded(rest, asked) or None) if heads_a_list or (works_on and concludes(closing(rest))) else None


def _last_result(text: str, question: str) -> str | None:
    afterthought = None
    for sentence, start in islice(from_the_end(text), _MOST_SENTENCES):
        answer = _result(sentence, start, text, question)
        if answer is None:
            continue
        is_marked = concludes(sentence) or bool(_bold_values(sentence))
        if afterthought:
            return answer if answer and is_marked else afterthought
        # A plain sentence that only repeats one of the question's numbers yields to a conclusion just before it.
        if not answer or is_marked or "=" in sentence or not is_given(answer, question):
            return answer
        afterthought = answer
    return afterthought


def _result(sentence: str, start: int, text: str, question: str) -> str | None:
    answer = in_sentence(sentence, question, text[max(start - _WORKING, 0) : start])
    may_give_up = answer is None or "not " in sentence or "n't" in sentence
    return NO_ANSWER if may_give_up and gives_up(sentence) else answer


def in_sentence(sentence: str, question: str, working: str) -> str | None:
    """The number that a sentence is about. `working` is the text that leads up to it."""
    text = plain(sentence)
    every = numerals(text)
    if len(every) > 1:
        every = joined(text, every, question, working)
    found = [numeral for numeral in every if stands_alone(text, numeral)]
    if all(is_setting(text, numeral) and is_given(numeral[0], question) for numeral in found):
        words = [word for word in number_words(text) if _counts(text, word, working)]
        found = words or found
    if not found:
        return NO_ANSWER if every and ("=" in text or concludes(text)) else None
    if len(found) == 1:
        return found[0][0]
    if "either" in text:
        return NO_ANSWER
    return subject(text, found, question, working, _bold_values(sentence))[0]


def _bold_values(sentence: str) -> set[str]:
    return {value for span in _BOLD.findall(sentence) for value, _, _ in numerals(plain(span))}


def _counts(text: str, word: Numeral, working: str) -> bool:
    """Whether a number in words is a result, unlike the `one` of `each one` or `one of them`."""
    value, _, end = word
    if is_setting(text, word) or text.startswith((" of", " another"), end) or text.endswith("no ", 0, word[1]):
        return False
    worked = [numeral[0] for numeral in numerals(working)]
    return not worked or value == worked[-1] or concludes(text)


def _same_amount(first: str, second: str) -> bool:
    """Whether the second number is the first in another form, as in `1/3 or 0.33` and `0.25 or 25%`."""
    if not second:
        return False
    one, other = Fraction(first), Fraction(second)
    if one.denominator == other.denominator == 1:
        return False
    return any(abs(one * scale - other) <= abs(other) / 50 for scale in (1, 100, Fraction(1, 100)))
