"""Reading a number."""

import re
from fractions import Fraction
from itertools import islice

from harness.scoring.stated.asked import NO_ANSWER, Asked
from harness.scoring.stated.markup import plain
from harness.scoring.stated.numerals import Numeral, number_words, numerals
from harness.scoring.stated.quantities import AND, is_given, is_setting, stands_alone, subject
from harness.scoring.stated.sentences import (
    breaks_off,
    closing,
    concludes,
    from_the_end,
    gives_up,
    is_remark,
    without_remarks,
)
from harness.scoring.stated.units import joined

_MOST_SENTENCES = 8
_WORKING = 300

_HEDGES = re.compile(
    r"(?:[\W_]|approximately|approx|about|around|roughly|exactly|indeed|still|therefore|just|either|between|Rs|USD)*+"
)
_RIVAL = re.compile(r"%?(?: or | to |-|,| and ) ?\$?[0-9]")
_SPACED_THOUSANDS = re.compile(r"[0-9]{1,3}(?: [0-9]{3})++(?![0-9/])")
_DENIAL = re.compile(
    r"none|null|un(?:known|defined)|n/a|infinit|∞|impossible|indeterminate|not (?:a |poss|det)|[a-z]\.?\Z", re.I
)
# `This answer is based on 3 assumptions` describes the answer without giving it.
_DESCRIPTION = re.compile(r"(?:not|correct|right|wrong|in|an?|\w+(?:ed|ble|ent)|valid|given|the same|less|greater)\b")
_SECOND_THOUGHT = re.compile(r"\b(?:However|But|Actually|Wait|[Rr]ound(?:ed|ing)?)\b")
_SUPPOSITION = re.compile(r"\b(?:[Ii]f|[Hh]ad)\b[^.]*\bwould\b")
_NOTHING = re.compile(
    r"(?:not|n't) (?:\w++ ){1,3}?any(?:thing)?\b(?! further| other| (?:\w++ )?(?:inform|solution))"
    r"|\b(?:no \w++|nothing|none) (?:left|remain)"
)
_PROMISES = ("First,", "Let's ", "Now, let's", "Next, let's", "So we need to find", "Now we need to find")
_PRONOUNS = ("This ", "That ", "They ", "These ")
_EITHER = re.compile(r"either \$?[0-9]")
_EXPLANATION = re.compile(
    r"\n[\s*#-]{0,12}+(?:Explanation|Breakdown|Reasoning|Here(?:'s| is) (?:how|why|the breakdown))"
)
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
    opens = _HEDGES.fullmatch(text, 0, first[1]) is not None
    if opens and stands_alone(text, first):
        if others and _RIVAL.match(text, first[2]) and not _same_amount(first[0], others[0][0]):
            return NO_ANSWER
        if not (others and AND.fullmatch(text, first[2], others[0][1])):
            return first[0]
    elif _DESCRIPTION.match(text) and not text.startswith(("a total", "in total")):
        return None
    answer = in_sentence(said, asked.question, "")
    return NO_ANSWER if answer is None and opens else answer


def concluded(text: str, asked: Asked) -> str | None:
    """The number in the last sentence that gives a result."""
    if breaks_off(text):
        return None
    sentence, start = next(from_the_end(text), ("", 0))
    if "=" not in sentence and _is_unfinished(sentence, start, text):
        return None
    if concludes(sentence) and (answer := _result(sentence, start, text, asked.question)) is not None:
        return answer
    if explained := _EXPLANATION.search(text, 0, _WORKING):
        # Some replies give the result first, and then a breakdown that ends on a detail.
        answer = _last_result(text[: explained.start()], asked.question)
        if answer and not is_given(answer, asked.question):
            return answer
    main = without_remarks(text)
    answer = _last_result(main, asked.question)
    return _last_result(text, asked.question) if answer is None and len(main) < len(text) else answer


def revised(said: str, rest: str, asked: Asked) -> str | None:
    """The later result, where a commitment only opened the working or was then corrected."""
    rest = without_remarks(rest, has_result=True)
    if not rest or _SUPPOSITION.search(rest) or _EXPLANATION.match(f"\n{rest}"):
        return None
    opens_with_words = plain(said)[:2].isalpha() and not _bold_values(said)
    heads_a_list = opens_with_words and rest.startswith("- ") and ":" in said
    works_on = _SECOND_THOUGHT.search(rest) or ((opens_with_words or "=" in said) and "=" in rest)
    last = closing(rest)
    if heads_a_list or (works_on and concludes(last)) or " round " in last:
        return concluded(rest, asked) or None
    return None


def _is_unfinished(sentence: str, start: int, text: str) -> bool:
    """Whether a last sentence promises more working, asks before any is done, or trails off in words."""
    if sentence.endswith("?"):
        return text.startswith("Sure") and "=" not in text and "**" not in text
    if sentence.endswith("."):
        return sentence.startswith(_PROMISES) and not is_remark(sentence)
    trails_off = start > _WORKING and sentence[-1:].isalpha() and not is_remark(sentence)
    return trails_off and not numerals(sentence) and not number_words(sentence)


def _last_result(text: str, question: str) -> str | None:
    afterthought = None
    for sentence, start in islice(from_the_end(text), _MOST_SENTENCES):
        answer = _result(sentence, start, text, question)
        if answer is None or sentence.endswith("?"):
            continue
        if afterthought:
            return answer if answer and (concludes(sentence) or _bold_values(sentence)) else afterthought
        # `This fills all 4 crates` repeats one of the question's numbers, and is about the result before it.
        if not (answer and sentence.startswith(_PRONOUNS) and "=" not in sentence and is_given(answer, question)):
            return answer
        afterthought = answer
    return afterthought


def _result(sentence: str, start: int, text: str, question: str) -> str | None:
    answer = in_sentence(sentence, question, text[max(start - _WORKING, 0) : start])
    if answer and "not " not in sentence and "n't" not in sentence:
        return answer
    main_clause = sentence.rpartition(", " if sentence.startswith("Since") else ", so ")[2]
    return NO_ANSWER if gives_up(main_clause if answer else sentence) else answer


def in_sentence(sentence: str, question: str, working: str) -> str | None:
    """The number that a sentence is about. `working` is the text that leads up to it."""
    text = plain(sentence)
    every = numerals(text)
    if len(every) > 1:
        # Some replies run their lines together, with no full stop before the conclusion.
        if every[-1][1] > (therefore := text.rfind(" Therefore")) > 0:
            return in_sentence(text[therefore + 1 :], question, text[:therefore])
        every = joined(text, every, question, working)
    found = [numeral for numeral in every if stands_alone(text, numeral)]
    if all(is_setting(text, numeral) and is_given(numeral[0], question) for numeral in found):
        words = [word for word in number_words(text) if _counts(text, word, working)]
        found = words or found
    if not (found and found[-1][1] > text.rfind(", so ")) and _comes_to_nothing(text, every):
        return "0"
    if not found:
        return NO_ANSWER if every and ("=" in text or "+" in text or concludes(text)) else None
    if len(found) == 1:
        return found[0][0]
    if "either" in text and _EITHER.search(text):
        return NO_ANSWER
    return subject(text, found, question, working, _bold_values(sentence))


def _comes_to_nothing(text: str, every: list[Numeral]) -> bool:
    """Whether a conclusion says zero in other words: `so he doesn't have any left`."""
    _, so, conclusion = text.rpartition(", so ")
    if not (so or concludes(text)) or (every and every[-1][1] >= len(text) - len(conclusion)):
        return False
    return _NOTHING.search(conclusion) is not None and not gives_up(text)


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
