"""How unsure a model is, from its sampled answers. None is a reply with no readable answer."""

import math
import statistics
from collections import Counter
from collections.abc import Sequence
from fractions import Fraction
from typing import Literal

Metric = Literal["entropy", "disagreement", "variance", "self-confidence"]
Answers = Sequence[str | None]


def entropy(answers: Answers, unseen: int = 0) -> float:
    """−Σ p ln p, with `unseen` more samples that each give a new answer.

    Working from a product of integers makes equal entropies equal floats, whatever the order or the counts.
    """
    total = len(answers) + unseen
    return (math.log(total**total) - math.log(math.prod(n**n for n in Counter(answers).values()))) / total


def disagreement(answers: Answers, unseen: int = 0) -> float:
    """Distinct answers ÷ samples, with `unseen` more samples that each give a new answer."""
    return (len(set(answers)) + unseen) / (len(answers) + unseen)


def variance(answers: Answers, numbers_in_question: Sequence[float]) -> float:
    """The sample variance of the readable answers, each divided by the size of the question's numbers."""
    values = [Fraction(answer) for answer in answers if answer is not None]
    if len(set(values)) < 2:
        return 0.0
    scale = Fraction(min(sum(map(abs, numbers_in_question)), 1e300)) or 1
    return float(min(statistics.variance(values) / scale**2, Fraction(1e300)))
