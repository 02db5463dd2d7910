"""Demonstrations chosen for each test question, by how much they resemble it."""

import re
from array import array
from collections import defaultdict
from collections.abc import Sequence
from itertools import count
from typing import TYPE_CHECKING, Annotated

from msgspec import Meta

from harness import Pool, selector

if TYPE_CHECKING:
    from harness.selection.geometry import Vectors

Weight = Annotated[float, Meta(ge=0, le=1)]

# Chinese and Japanese put no spaces between words, so each of their characters is a term.
_TERM = r"[\u3040-\u9fff]|[^\W\u3040-\u9fff]+"


@selector("retrieval")
async def retrieval(pool: Pool, k: int) -> list[list[int]]:
    """For each test question, the k nearest by cosine, nearest first (Liu et al., 2021)."""
    return await pool.nearest(k)


@selector("mmr")
async def mmr(pool: Pool, k: int, relevance: Weight = 0.5) -> list[list[int]]:
    """Near the test question but unlike each other; `relevance` is λ (Carbonell and Goldstein, 1998)."""
    if relevance == 1:
        return await pool.nearest(k)
    return await pool.compute(_marginal, pool.vectors, pool.test_vectors, await pool.eligible(k), k, relevance)


def _marginal(vectors: "Vectors", queries: "Vectors", eligible: list[int], k: int, relevance: float) -> list[list[int]]:
    import numpy as np

    from harness.selection.geometry import chunks, cosines, top

    candidates = vectors if len(eligible) == len(vectors) else vectors[eligible]

    def next_pick(rough: "Vectors", query: "Vectors", picks: list[int]) -> int:
        def exact(places: "np.typing.NDArray[np.intp]") -> "np.typing.NDArray[np.float64]":
            near = cosines(candidates[places], query)
            if not picks:
                return near
            overlap = np.max([cosines(candidates[places], candidates[pick]) for pick in picks], axis=0)
            return relevance * near - (1 - relevance) * overlap  # type: ignore[no-any-return]

        rough[picks] = -np.inf
        return top(rough, 1, exact)[0]

    found = []
    for part in chunks(len(queries), len(candidates)):
        near = queries[part] @ candidates.T
        chosen = [[next_pick(row, query, [])] for row, query in zip(near, queries[part], strict=True)]
        near *= relevance
        scores = np.full_like(near, np.inf)
        for _ in range(k - 1):
            latest = (relevance - 1) * candidates[[picks[-1] for picks in chosen]] @ candidates.T
            latest += near
            np.minimum(scores, latest, out=scores)
            for row, query, picks in zip(scores, queries[part], chosen, strict=True):
                picks.append(next_pick(row, query, picks))
        found += [[eligible[pick] for pick in picks] for picks in chosen]
    return found


@selector("bm25")
async def bm25(pool: Pool, k: int, k1: Annotated[float, Meta(ge=0, le=100)] = 1.5, b: Weight = 0.75) -> list[list[int]]:
    """For each test question, the k best by shared words. Needs no embeddings (Robertson and Zaragoza, 2009)."""
    eligible = await pool.eligible(k)
    found = await pool.compute(_best_matches, [pool.questions[position] for position in eligible], pool.tests, k, k1, b)
    return [[eligible[place] for place in places] for places in found]


def _best_matches(documents: list[str], queries: Sequence[str], k: int, k1: float, b: float) -> list[list[int]]:
    import numpy as np
    from scipy.sparse import csr_array

    from harness.selection.geometry import chunks, top

    vocabulary: defaultdict[str, int] = defaultdict(count().__next__)
    words, ends = array("i"), [0]
    for text in (*documents, *queries):
        words.extend(map(vocabulary.__getitem__, re.findall(_TERM, text.lower())))
        ends.append(len(words))
    counts = csr_array((np.ones(len(words), np.float32), words, ends), shape=(len(ends) - 1, len(vocabulary) + 1))
    counts.sum_duplicates()
    weights, asked = counts[: len(documents)], counts[len(documents) :]
    lengths = weights.sum(axis=1)
    holders = np.bincount(weights.indices, minlength=weights.shape[1])
    # Lucene's form of the inverse document frequency, which is never negative.
    rarity = np.log1p((len(documents) - holders + 0.5) / (holders + 0.5))
    damping = np.repeat(k1 * (1 - b + b * lengths / (lengths.mean() or 1)), np.diff(weights.indptr))
    weights.data = (rarity[weights.indices] * weights.data * (k1 + 1) / (weights.data + damping)).astype(np.float32)
    weights = weights.tocsc()
    found = []
    for part in chunks(len(queries), max(weights.shape)):
        terms = np.unique(asked[part].indices)
        scores = weights[:, terms].tocsr() @ asked[part][:, terms].T.toarray(order="C")
        found += [top(row, k) for row in np.ascontiguousarray(scores.T)]
    return found
