"""Active-Prompt: demonstrate what the model is unsure of."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

from msgspec import Meta

from harness import Metric, Pool, Sampling, Trials, ranked, selector


def _check(options: Mapping[str, Any]) -> str | None:
    if options["disagreement"] and options["disagreement"] > options["trials"]:
        return f"{options['trials']} trials cannot give {options['disagreement']} distinct answers"
    return None


@selector("active", check=_check)
async def active(
    pool: Pool,
    k: int,
    metric: Metric = "entropy",
    trials: Trials = 5,
    sampling: Sampling = "zero-shot",
    rank: Literal["most", "least"] = "most",
    disagreement: Annotated[int, Meta(ge=1)] | None = None,
    race: bool = True,
) -> list[int]:
    """Where the model's sampled answers agree least (Diao et al., 2023).

    For ablations, `rank = "least"` takes the surest, and `disagreement` only those with that many distinct answers.
    """
    if race and rank == "most" and disagreement is None:
        return await pool.most_uncertain(k, metric, trials, sampling)
    scores = await pool.uncertainty(metric, trials, sampling)
    order = ranked(scores if rank == "most" else [-score for score in scores])
    if disagreement is not None:
        shares = await pool.uncertainty("disagreement", trials, sampling)
        order = [position for position in order if round(shares[position] * trials) == disagreement]
    return await pool.first_eligible(order, k)
