"""Splitting a reply into sentences, and telling what part each plays."""

import re
from collections.abc import Iterator

# A conclusion is never further from the end than this, which bounds the work on any reply.
WINDOW = 3000

SENTENCE_END = re.compile(
    r"[.!?](?<!\b[A-Z]\.)(?<!\b(?:Mr|Ms|Dr|St|Mt|Jr|Rs|vs)\.)(?<!\bMrs\.)(?<!\.[a-z]\.)(?<!pprox\.)"
    r"[\"')*]{0,3}+ ++(?![a-z=])"
)
_BULLET = re.compile(r"[\s*#>•]*+(?:- ++\**+)?+(?:[0-9]{1,2}[.)]\**+ |[Ss]tep [0-9]++\b[:.]?+)")
_CONCLUSION = re.compile(r"\W*+(?:therefore|so|thus|hence|in (?:conclusion|summary|total)|overall)\b", re.IGNORECASE)
_REMARK = re.compile(
    r"[\W_]*+(?:(?:please )?note\b|(?:double.|quick |sanity )?check|verif|to (?:double.)?(?:check|verify|confirm)"
    r"|let(?:'s| us| me) (?:double.)?(?:check|verify|know)|we can (?:check|verify)|(?:however|but),? (?:if|note|it)"
    r"|alternatively|otherwise|if you (?:meant|want|need|have any|'d|would)|would you|confidence|keep in mind"
    r"|this (?:is because|assumes|matches|confirms|checks|includes|makes sense))",
    re.IGNORECASE,
)
_GIVING_UP = re.compile(
    r"(?:cannot|can't|can not|unable to|impossible to|not possible to|no way to) (?:\w++ ){0,2}?"
    r"(?:determin|answer|solv|calculat|tell|say|know|find|provide|give)"
    r"|(?:n't|not) (?:\w++ ){0,2}?(?:enough|sufficient) (?:inform|data)|insufficient (?:inform|data)"
    r"|(?:more|additional) information|no (?:\w++ )?(?:solution|answer)|(?:n't|not) know|undetermined|unsolvable"
    r"|(?:error|mistake) in the (?:problem|question)"
)
_DANGLING = re.compile(
    r"(?:[-+=×÷/(,:<]|\s[$*x]|<<[^>]*+|\b(?:the|a|of|is|are|to|and|so|that|has|be|by|for|we|therefore|thus))\Z",
    re.IGNORECASE,
)
_NO_DIGITS = str.maketrans("", "", "0123456789.,")


def from_the_end(text: str) -> Iterator[tuple[str, int]]:
    """The closing sentences, last first and without list numbers, each with the position of its line."""
    end = len(text)
    floor = max(end - WINDOW, 0)
    while end > floor:
        start = text.rfind("\n", floor, end) + 1 or floor
        line = text[start:end].strip()
        end = start - 1
        if line:
            if bullet := _BULLET.match(line):
                line = line[bullet.end() :]
            if ". " not in line and "! " not in line and "? " not in line and ".*" not in line:
                yield line, start
                continue
            cuts = [0, *(match.end() for match in SENTENCE_END.finditer(line)), len(line)]
            for index in range(len(cuts) - 1, 0, -1):
                yield line[cuts[index - 1] : cuts[index]].rstrip(), start + cuts[index - 1]


def opening(text: str) -> str:
    """The first sentence."""
    line = text[:WINDOW].lstrip().partition("\n")[0]
    end = SENTENCE_END.search(line)
    return line[: end.end()].rstrip() if end else line


def concludes(sentence: str) -> bool:
    return _CONCLUSION.match(sentence) is not None


def is_remark(sentence: str) -> bool:
    """Whether a sentence is a note, a check or an offer, not a result."""
    return _REMARK.match(sentence) is not None


def gives_up(sentence: str) -> bool:
    sentence = sentence.lower()
    return _GIVING_UP.search(sentence) is not None


def breaks_off(text: str) -> bool:
    """Whether a reply stops in mid-thought or in a loop. Records from other tools have no finish reason to say so."""
    if text[-1] != "." and (_DANGLING.search(text[-40:]) or (text[0] == "{" and "}" not in text[-40:])):
        return True
    if len(text) < 600:
        return False
    *lines, last = text[-WINDOW:].translate(_NO_DIGITS).rsplit("\n", 9) if text[-1] != "." or len(text) > 1500 else [""]
    if len(lines) < 9:
        return len(last) > 200 and last.count(last[-30:]) > 4
    return (
        any(line.startswith(last) for line in lines)
        and len({line for line in lines if line}) <= sum(map(bool, lines)) - 3
    )
