import math

import pytest

import harness


class HandMade:
    """Runs a selector on a pool whose embeddings and sampled answers are given by hand.

    Pool question i is `pool i`, and its embedding is the unit vector at `angles[i]` degrees.
    """

    def __init__(self, project):
        self.project, self.runs = project, 0

    def picks(self, method, k, angles, tests=(0,), answers=(), labels=None, rationales=None, seed=0, **options):
        project, self.runs = self.project, self.runs + 1
        degrees = {f"pool {i}": angle for i, angle in enumerate(angles)}
        degrees |= {f"test {i}": angle for i, angle in enumerate(tests)}
        project.mock.embed = lambda text: [f(math.radians(degrees[text])) for f in (math.cos, math.sin)]

        def reply(seen):
            place = seen.terms[0]
            if seen.sampled:
                row = answers[place]
                return [f"The answer is {row[(seen.body['seed'] + i) % len(row)]}." for i in range(seen.n)]
            return (labels or {}).get(place, "The answer is 1.")

        project.mock.script = reply
        suite = project.write(
            tests=[{"question": f"test {i}", "answer": 1} for i in range(len(tests))],
            train=[
                {"question": f"pool {i}", "answer": 1, "rationale": rationales[i] if rationales else "One."}
                for i in range(len(angles))
            ],
            dataset={"k": k, "filter": {"max_words": 9, "max_steps": 2}},
            methods=[{"name": method} | options],
            labels=["human" if labels is None else "llm"],
            seeds=[seed],
        )
        self.results = harness.run(suite, cache=f"cache{self.runs}", out=f"out{self.runs}")
        assert self.results.complete, self.results.problems
        picks = [[int(demo) for demo in record["demos"]] for record in self.results.records]
        return picks if len(tests) > 1 else picks[0]


@pytest.fixture
def by_hand(project):
    return HandMade(project)
