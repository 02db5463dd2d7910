"""The model that labels a pool and is sampled on it."""

from functools import cached_property

from harness.engine.model import Model
from harness.engine.request import Prefix
from harness.prompts import assistant_turn, demonstration, opening, system_message, user_turn
from harness.selection.pool import Sampling
from harness.study.draws import Draws
from harness.study.pools import Rows


class Teacher:
    """Shared by every cell with this model and pool. `batched` means that each wave may take a day."""

    def __init__(self, model: Model, pool: Rows, *, batched: bool) -> None:
        self.model, self.pool, self.batched = model, pool, batched
        self._system = system_message(pool.dataset, "cot")

    @cached_property
    def single(self) -> Draws:
        """One zero-shot chain of thought a question."""
        return Draws(self.model, self.pool, Prefix(opening(self._system)), sampled=False)

    @cached_property
    def _zero_shot(self) -> Draws:
        return Draws(self.model, self.pool, Prefix(opening(self._system)), sampled=True)

    @cached_property
    def _few_shot(self) -> Draws:
        shots = [
            demonstration(user_turn(example), assistant_turn(example.rationale, example.gold or "", "cot"))
            for example in self.pool.dataset.given
        ]
        return Draws(self.model, self.pool, Prefix(opening(self._system, shots)), sampled=True)

    def samples(self, sampling: Sampling = "zero-shot") -> Draws:
        return self._zero_shot if sampling == "zero-shot" else self._few_shot
