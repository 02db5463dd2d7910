"""The model that labels a pool and is sampled on it."""

from functools import cached_property

from harness.data.dataset import Example
from harness.data.text import fold
from harness.engine.model import Model
from harness.engine.request import Prefix
from harness.prompts import assistant_turn, demonstration, opening, system_message, user_turn
from harness.selection.pool import Sampling
from harness.study.draws import Draws
from harness.study.pools import Rows, without


class Teacher:
    """Shared by every cell with this model and pool. `batched` means that each wave may take a day."""

    def __init__(self, model: Model, pool: Rows, *, batched: bool) -> None:
        self.model, self.pool, self.batched = model, pool, batched
        # The trials that some cell has drawn of every question. A race's samples are not such a draw.
        self.sampled_in_full: dict[Sampling, int] = {}
        self._system = system_message(pool.dataset, "cot")
        self._bare = Prefix(opening(self._system))

    @cached_property
    def single(self) -> Draws:
        """One zero-shot chain of thought a question."""
        return Draws(self.model, self.pool, lambda example: self._bare, sampled=False)

    @cached_property
    def _zero_shot(self) -> Draws:
        return Draws(self.model, self.pool, lambda example: self._bare, sampled=True)

    @cached_property
    def _few_shot(self) -> Draws:
        given = self.pool.dataset.given
        shared, texts = self._behind(given), {fold(example.question) for example in given}

        def prefix(example: Example) -> Prefix:
            """A question that is itself among the demonstrations must not be shown its own answer."""
            return self._behind(without(given, [example])) if fold(example.question) in texts else shared

        return Draws(self.model, self.pool, prefix, sampled=True)

    def _behind(self, examples: list[Example]) -> Prefix:
        shots = (
            demonstration(user_turn(each), assistant_turn(each.rationale, each.gold or "", "cot")) for each in examples
        )
        return Prefix(opening(self._system, shots))

    def samples(self, sampling: Sampling = "zero-shot") -> Draws:
        return self._zero_shot if sampling == "zero-shot" else self._few_shot
