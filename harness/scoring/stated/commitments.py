"""The places where a reply says outright what its answer is: `The answer is`, `Answer:`, `\\boxed{}` and the like."""

import re
from collections.abc import Iterator

from harness.scoring.stated.sentences import SENTENCE_END

ANSWER = ("answer",)

_LONGEST = 400
_MOST_TRIED = 40
_BOX, _HASHES = "\\boxed", "####"

_LINK = re.compile(
    r"[a-z]++(?:[ _](?:choice|option|letter|here|then|therefore|now|value)\b|, (?:then|therefore),| \([a-z ,$%]{3,30}+\))?+"
    r"(?: (?:to|for|in|that|which|among|from|of|with|based|rounded|closest)\b[^\n:]{0,200}?(?= is\b| would be\b|:))?"
    r"(?:[*_\"' ]{0,4}+(?:[:=：>]|[-–—] |\n)"
    r"|\**+ (?:is|(?:would|will|should|must|seems to|appears to) be|remains)\b[*]*+:?)"
)
_NOT_A_CLAIM = re.compile(
    r"(?:\b(?:wrong|incorrect|other|another|previous|original|initial|whether(?: the)?|which|what|each)"
    r"|\b(?:check|verify|find|get|determine|calculate|confirm|explain|express|simplify|round|to)\w*+ (?:the|our|my|this)"
    r"(?: final| correct)?|</|'s) ?\Z"
)
_SUPPOSING = re.compile(r"\b(?:if|had|otherwise|unless|were|might|suppose|say)\b")
_LEAD_IN = re.compile(r"(?:[\s:>]|[*#$]++(?=[\s:])|\\\[|```[a-z]*+|- )*+")
_QUOTED = re.compile(r"\"((?:[^\"\\\n]|\\.)*+)\"|([^,}\n\"]*+)[,}\n]")
_BRACE = re.compile(r"[{}]")
_FINISHED = re.compile(r".*(?:[^0-9][.!]|[^0-9]\)|\S\*\*\.?|\\\)\.?)\Z|.*?(?=, [a-z]| because| since| as | which)")


def commitments(text: str, nouns: tuple[str, ...] = ANSWER, truncated: bool = False) -> Iterator[tuple[str, int]]:
    """What each commitment says and where it ends, last first. Those that only suppose come after all others."""
    # This one capital has a lower case of two characters, which would shift every position.
    lowered = text.replace("İ", "I").lower()
    places = [(place, marker) for marker in (*nouns, _BOX, _HASHES) if (place := lowered.rfind(marker)) >= 0]
    suppositions = []
    for _ in range(_MOST_TRIED):
        if not places:
            break
        place, marker = latest = max(places)
        places.remove(latest)
        if (earlier := lowered.rfind(marker, 0, place)) >= 0:
            places.append((earlier, marker))
        lead = lowered[max(place - 120, 0) : place].rpartition("\n")[2].rpartition(". ")[2]
        if marker == _BOX:
            found = _boxed(text, place + len(_BOX))
        elif marker == _HASHES:
            found = _after_hashes(text, place + len(_HASHES), truncated)
        else:
            found = _announced(text, lowered, place, lead, truncated)
        if found is None:
            continue
        if (len(lead) > 4 and _SUPPOSING.search(lead)) or (" if " in found[0] and "would" in lowered[place : found[1]]):
            suppositions.append(found)
        else:
            yield found
    if not truncated:
        yield from reversed(suppositions)


def _boxed(text: str, start: int) -> tuple[str, int] | None:
    depth = 0
    for brace in _BRACE.finditer(text, start, start + _LONGEST):
        depth += 1 if brace[0] == "{" else -1
        if depth <= 0:
            return text[start : brace.start()].strip().removeprefix("{"), brace.end()
    return None


def _after_hashes(text: str, start: int, truncated: bool) -> tuple[str, int] | None:
    """GSM8K's answer mark is also a Markdown heading, which has several words and text below it."""
    line, newline, rest = text[start : start + _LONGEST].partition("\n")
    is_heading = rest.strip() and len(line.split()) != 1
    return None if is_heading or (truncated and not newline) else (line, start + len(line))


def _announced(text: str, lowered: str, place: int, lead: str, truncated: bool) -> tuple[str, int] | None:
    link = _LINK.match(lowered, place, place + _LONGEST)
    if link is None or lowered[place : link.end()].split(" ")[0].strip(":*\n").endswith(("s", "ed", "ing")):
        return None
    if lead[-1:].isalpha() and not lead.endswith("final"):
        return None
    if lead != "the " and _NOT_A_CLAIM.search(lead[-40:]):
        return None
    if link[0][-1] == "\n" and len(lead.split()) > 3:
        return None
    lead_in = _LEAD_IN.match(text, link.end(), link.end() + _LONGEST)
    start = lead_in.end() if lead_in else link.end()
    if link[0].endswith(('":', '" :')):
        value = _QUOTED.match(text, start, start + _LONGEST)
        return (value[1] or value[2] or "", len(text)) if value else None
    said, newline, _ = text[start : start + _LONGEST].partition("\n")
    if end := SENTENCE_END.search(said):
        said = said[: end.end()]
    elif "</" in said:
        said = said.partition("</")[0]
    elif truncated and not newline:
        finished = _FINISHED.match(said)
        return (finished[0], start + finished.end()) if finished else None
    return said, start + len(said)
