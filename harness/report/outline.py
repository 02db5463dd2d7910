"""All that is computed from a run before anything is written."""

from harness.report.comparisons import Comparison, Kind, compare
from harness.report.scores import Context, QuestionIndex, fold_seeds, score_cell
from harness.study.results import Run


class Outline:
    def __init__(self, run: Run) -> None:
        self.run = run
        self.index = QuestionIndex()
        self.scores = [score_cell(result, self.index) for result in run.cells]
        self.arms = fold_seeds(self.scores)
        self.complete_arms = [arm for arm in self.arms if arm.complete]
        self.context = Context(self.arms)
        self.comparisons, self.untested = compare(self.arms)

    def of_kind(self, *kinds: Kind) -> list[Comparison]:
        return [comparison for comparison in self.comparisons if comparison.kind in kinds]
