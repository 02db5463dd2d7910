"""Reading a number."""

import re

from harness.scoring.stated.asked import NO_ANSWER, Asked
from harness.scoring.stated.markup import plain
from harness.scoring.stated.numerals import Numeral, number_words, numerals
from harness.scoring.stated.quantities import is_circumstance, is_given, stands_alone, subject
from harness.scoring.stated.sentences import breaks_off, concludes, from_the_end, gives_up, is_remark

_MOST_SENTENCES = 6

_HEDGE = re.compile(r"(?:[\W_]|approximately|approx|about|around|roughly|exactly|indeed|still|therefore|just|Rs|USD)*+")
_RIVAL = re.compile(r"%?(?: or | to |-|, ?| and )\$?[0-9]")
_SPACED = re.compile(r"[0-9]{1,3}(?: [0-9]{3})++(?![0-9/])")
_DENIAL = re.compile(
    r"(?:none|null|unknown|undefined|n/a|infinit|∞|impossible|indeterminate|not (?:a |poss|det))", re.I
)
_BOLD = re.compile(r"\*\*([^*]++)\*\*")
_WORKING = re.compile(r"[=≈][ $]*+-?[0-9]")


def committed(said: str, asked: Asked) -> str | None:
    """The number that a commitment names."""
    text = plain(said)
    if spaced := _SPACED.match(text):
        text = spaced[0].replace(" ", "") + text[spaced.end() :]
    found = numerals(text) or number_words(text)
    if found and found[0][1] == 0 and found[0][2] >= len(text) - 1:
        return found[0][0]
    if _DENIAL.match(text) or (not found and gives_up(text)):
        return NO_ANSWER
    if not found:
        return None
    first = found[0]
    if _HEDGE.fullmatch(text, 0, first[1]):
        if stands_alone(text, first):
            rival = _RIVAL.match(text, first[2]) and not _restates(first, found[1:])
            return NO_ANSWER if rival else first[0]
        if "=" not in text and "≈" not in text:
            return NO_ANSWER
    if text.startswith("not "):
        return None
    return in_sentence(said, asked.question, "")


def concluded(text: str, asked: Asked) -> str | None:
    """The number in the last sentence that gives a result."""
    if breaks_off(text):
        return None
    fallback = None
    tried = 0
    for sentence, start in from_the_end(text):
        answer = in_sentence(sentence, asked.question, text[max(start - 300, 0) : start])
        if answer is None:
            if gives_up(sentence):
                return fallback
            tried += len(sentence) > 3
            if tried > _MOST_SENTENCES:
                break
        elif not _in_remark(sentence, text, start):
            return answer
        else:
            fallback = fallback or answer
    return fallback


def in_sentence(sentence: str, question: str, working: str) -> str | None:
    """The number that a sentence is about, if any."""
    text = plain(sentence)
    every = numerals(text)
    if len(every) == 1 and stands_alone(text, every[0]) and not is_circumstance(text, every[0]):
        return every[0][0]
    found = [numeral for numeral in every if stands_alone(text, numeral)]
    if all(is_circumstance(text, numeral) and is_given(numeral[0], question) for numeral in found):
        words = [numeral for numeral in number_words(text) if _counts(text, numeral)]
        if words and (not working or words[0][0] in working or concludes(text)):
            found = words
    if not found:
        return NO_ANSWER if every and ("=" in text or concludes(text)) else None
    if len(found) == 1:
        return found[0][0]
    bold = (
        {value for span in _BOLD.findall(sentence) for value, _, _ in numerals(plain(span))}
        if "**" in sentence
        else set()
    )
    return subject(text, found, question, working, bold)[0]


def _counts(text: str, word: Numeral) -> bool:
    return not is_circumstance(text, word) and not text.startswith((" of", " another"), word[2])


def _restates(first: Numeral, rest: list[Numeral]) -> bool:
    """Whether the next number is the first in another form, as in `1/4 or 25%`."""
    if not rest or not rest[0][0]:
        return False
    from fractions import Fraction

    one, other = Fraction(first[0]), Fraction(rest[0][0])
    return one.denominator * other.denominator > 1 and any(
        abs(one * scale - other) <= abs(other) / 50 for scale in (1, 100, Fraction(1, 100))
    )


def _in_remark(sentence: str, text: str, start: int) -> bool:
    return start > 0 and is_remark(sentence)
