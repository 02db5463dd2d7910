"""Metrics, racing and neighbour search against their plain definitions."""

import asyncio
import math
import random

import numpy as np
import pytest

from harness.selection import geometry, metrics
from harness.selection.racing import race


def test_the_metrics_by_hand():
    answers = ["4", "4", None, None, "6"]
    assert metrics.entropy(answers) == pytest.approx(-0.8 * math.log(0.4) - 0.2 * math.log(0.2))
    assert metrics.disagreement(answers) == 0.6
    assert metrics.variance(answers, [3, -1]) == pytest.approx(4 / 3 / 16)
    assert metrics.variance(["1/3", "1"], []) == pytest.approx(2 / 9)
    assert metrics.variance(["4", None], [1]) == metrics.entropy(["4"] * 7) == 0


def test_equal_entropies_tie_exactly():
    assert metrics.entropy("aabbbc") == metrics.entropy("cbabab") == metrics.entropy("xxxyzz")
    assert metrics.entropy("aaaabcde") == metrics.entropy("aabbccdd")


@pytest.mark.parametrize("long_prompts", [False, True])
@pytest.mark.parametrize("seed", range(300))
def test_racing_equals_full_sampling(seed, long_prompts):
    chance = random.Random(seed)
    size, trials, k = chance.choice([1, 5, 70, 300]), chance.randint(2, 10), chance.randint(1, 12)
    metric = chance.choice([metrics.entropy, metrics.disagreement])
    # Few possible answers, so that most scores tie.
    spreads = [chance.randint(1, chance.choice([2, 5, 12])) for _ in range(size)]
    answers = [[chance.choice([None, *"abcdefghijk"][:spread]) for _ in range(trials)] for spread in spreads]
    eligible = {position for position in range(size) if chance.random() < 0.8}

    async def draw(counts):
        return {position: answers[position][:count] for position, count in counts.items()}

    async def passing(positions):
        return [position for position in positions if position in eligible]

    in_full = sorted(eligible, key=lambda position: (-metric(answers[position]), position))[:k]
    assert asyncio.run(race(k, range(size), trials, metric, draw, passing, long_prompts=long_prompts)) == in_full


@pytest.mark.parametrize("seed", range(20))
def test_nearest_equals_a_full_sort_duplicates_included(seed, monkeypatch):
    monkeypatch.setattr(geometry, "_SCORES_AT_ONCE", 9000)
    chance = np.random.default_rng(seed)
    distinct = chance.standard_normal((chance.choice([5, 3000]), 24)).astype(np.float32)
    distinct /= np.linalg.norm(distinct, axis=1, keepdims=True)
    vectors, queries = (distinct[chance.integers(len(distinct), size=count)] for count in (4000, 7))
    among, k = sorted(chance.choice(4000, 3500, replace=False).tolist()), int(chance.integers(1, 9))
    expected = [
        sorted(among, key=lambda place: (-math.fsum(vectors[place].astype(float) * query), place))[:k]
        for query in queries
    ]
    assert geometry.nearest(vectors, queries, among, k) == expected
