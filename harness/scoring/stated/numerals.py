import re
from fractions import Fraction

MAX_DIGITS = 100
NUMERAL = re.compile(r"-?[0-9][0-9,]*(?:\.[0-9]+)?(?:/[1-9][0-9]*)?")


def value_of(text: str) -> str | None:
    text = text.replace(",", "")
    if len(text) > MAX_DIGITS:
        return None
    if "/" in text:
        top, bottom = text.split("/")
        return str(Fraction(top) / Fraction(bottom))
    return text.rstrip("0").rstrip(".") if "." in text else text
