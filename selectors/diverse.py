"""Demonstrations that cover the kinds of question in the pool."""

from operator import itemgetter
from typing import TYPE_CHECKING, Annotated

from msgspec import Meta

from harness import Pool, selector

if TYPE_CHECKING:
    from harness.selection.geometry import Vectors

Positive = Annotated[int, Meta(ge=1)]


@selector("diverse")
async def diverse(pool: Pool, k: int) -> list[int]:
    """From each of k clusters, the question nearest the centre (Zhuka, 2023)."""
    return await pool.one_from_each(await pool.clusters(k), k)


@selector("auto-cot", source="test", labels="llm", filter=itemgetter("max_words", "max_steps"))
async def auto_cot(pool: Pool, k: int, max_words: Positive = 60, max_steps: Positive = 5) -> list[int]:
    """`diverse` over the test questions, with short model labels and no gold answer (Zhang et al., 2022)."""
    return await diverse(pool, k)


@selector("vote-k")
async def vote_k(pool: Pool, k: int, neighbours: Positive = 150) -> list[int]:
    """The questions most voted for by their neighbours, discounting voters already served (Su et al., 2022)."""
    return await pool.compute(_elect, pool.vectors, await pool.eligible(k), k, neighbours)


def _elect(vectors: "Vectors", eligible: list[int], k: int, neighbours: int) -> list[int]:
    import numpy as np

    from harness.selection.geometry import chunks, nearest

    vectors = vectors[eligible]
    everyone = list(range(len(eligible)))
    ballots = np.empty((len(everyone), min(neighbours, len(everyone) - 1)), np.int32)
    for part in chunks(len(everyone), 64 * neighbours):
        for voter, near in zip(everyone[part], nearest(vectors, vectors[part], everyone, neighbours + 1), strict=True):
            ballots[voter] = [other for other in near if other != voter][:neighbours]
    served = np.zeros(len(everyone), np.int64)
    picks: list[int] = []
    for _ in range(k):
        # Whole votes are counted level by level, so that equal totals tie exactly.
        votes = np.zeros(len(everyone))
        for level in np.unique(served):
            votes += np.bincount(ballots[served == level].ravel(), minlength=len(everyone)) * 10.0**-level
        votes[picks] = -1
        picks.append(int(votes.argmax()))
        served += (ballots == picks[-1]).any(axis=1)
    return [eligible[pick] for pick in picks]
