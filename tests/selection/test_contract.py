"""What every selector must do, and how a user's own is held to it."""

import pytest
from support.mock import unsure
from support.processes import cli
from support.project import sums

import harness
from harness.selection.registry import load_selectors

FROM_THE_POOL = [name for name, each in load_selectors().items() if each.source == "train"]
SAMPLED = {"name": "diverse-active-kmeanspp", "greedy": False, "top_p": 0.5}


@pytest.mark.parametrize("labels", ["human", "llm", "voted", "verified"])
@pytest.mark.parametrize("method", [*FROM_THE_POOL, SAMPLED], ids=str)
def test_k_distinct_repeatable_picks_that_are_never_test_questions(project, mock, method, labels):
    mock.script = unsure
    train = [*sums(6, 1000), *sums(24, 2000)]
    train[0] = train[0] | {"question": "  WHAT is 0  plus 1000?"}
    alone = project.run(tests=6, train=train, methods=[method], labels=[labels], seeds=[3])
    for record in alone.records:
        assert len(set(record["demos"])) == len(record["demos"]) == 3
        assert all(6 <= int(demo) < 30 for demo in record["demos"])

    # Others that use the same pool, before or after it, change nothing; and it leaves the pool as they expect it.
    suite = project.write(tests=6, train=train, methods=["mmr", method, "active"], labels=[labels], seeds=[3])
    together = harness.run(suite, cache="afresh")
    others = harness.run(project.write(tests=6, train=train, methods=["mmr", "active"], labels=[labels]))
    for results in (alone, others):
        picks = {(record["cell"], record["id"]): record["demos"] for record in results.records}
        assert picks.items() <= {(each["cell"], each["id"]): each["demos"] for each in together.records}.items()


def test_seeds_multiply_only_the_methods_that_draw(project, mock):
    mock.script = unsure
    cells = project.run(methods=["zero-shot", "active", "random", SAMPLED], seeds=[0, 1], labels=["human"]).cells
    assert [(cell["method"][:7], cell["seed"]) for cell in cells] == [
        ("zero-sh", 0), ("active", 0), ("random", 0), ("random", 1), ("diverse", 0), ("diverse", 1),
    ]  # fmt: skip
    assert cells[2]["demos"] != cells[3]["demos"]


def plug_in(project, body, signature="async def mine(pool: Pool, k: int)", **grid):
    source = f'from harness import Pool, selector\n\n@selector("mine")\n{signature}:\n    """Mine."""\n    {body}\n'
    (project.folder / "mine.py").write_text(source)
    return project.write(top={"plugins": ["mine.py"]}, **{"methods": ["mine"]} | grid)


def test_a_plug_in_has_typed_options_that_sweep(project):
    signature = "def mine(pool: Pool, k: int, start: int = 0)"
    suite = plug_in(project, "return range(start, start + k)", signature, methods=[{"name": "mine", "start": [1, 5]}])
    assert [cell["demos"] for cell in harness.run(suite).cells] == [["1", "2", "3"], ["5", "6", "7"]]
    assert "start: integer (default: 0)" in cli("methods", suite).stdout


@pytest.mark.parametrize(
    ("body", "said"),
    [
        ("return [0, 0, 1]", "not 3 distinct positions"),
        ("return [0, 1]", "not 3 distinct positions"),
        ("return [0, 1, -1]", "from 0 to 29"),
        ("return [[0, 1, 2]]", "1 lists for 10 test questions"),
        ("return None", "must return pool positions"),
        ("return 1 / 0", "mine.py, line 6: ZeroDivisionError"),
        ("return pool.rng.sample(range(9), k)", "seeded=True"),
        ("pool.questions.reverse()", "'tuple' object has no attribute"),
        ("(await pool.embeddings())[0] = 0", "read-only"),
    ],
)
def test_a_faulty_plug_in_sends_nothing(project, mock, body, said):
    assert said in harness.run(plug_in(project, body)).problems[0]
    assert not mock.requests


@pytest.mark.parametrize(
    ("declared", "parameters", "said"),
    [
        ('labels="gold"', "", "unknown labels 'gold'"),
        ('source="pool"', "", "unknown source 'pool'"),
        ("check=lambda options: 1 / 0", "", "`check` failed in .*mine.py, line 2: ZeroDivisionError"),
        ("filter=(60, 5)", "", "`filter` failed in .*mine.py"),
        ("", "**others", r"cannot take \*\*others"),
    ],
)
def test_a_plug_in_that_is_declared_wrongly(project, declared, parameters, said):
    suite = plug_in(project, "pass")
    source = f'from harness import selector\n@selector("mine", {declared})\ndef mine(pool, k, {parameters}): pass'
    (project.folder / "mine.py").write_text(source)
    with pytest.raises(harness.HarnessError, match=said):
        harness.run(suite)


def test_an_option_that_is_a_list_is_nested(project):
    signature = "def mine(pool: Pool, k: int, ids: list[int])"
    with pytest.raises(harness.HarnessError, match="put this one in another"):
        harness.run(plug_in(project, "return ids", signature, methods=[{"name": "mine", "ids": [3, 4, 5]}]))
    suite = plug_in(project, "return ids", signature, methods=[{"name": "mine", "ids": [[3, 4, 5]]}])
    assert harness.run(suite).cells[0]["demos"] == ["3", "4", "5"]


def test_a_plug_in_that_does_not_load(project):
    assert "mine.py" in cli("run", plug_in(project, "return ["), code=2).stderr


def test_editing_a_plug_in_makes_its_cached_results_stale(project):
    for start in (1, 12):
        suite = plug_in(
            project, f"return await pool.compute(slow, k)\n\ndef slow(k):\n    return [*range({start}, {start} + k)]"
        )
        assert harness.run(suite).cells[0]["demos"][0] == str(start)


def test_limit_keeps_the_picks_of_a_plug_in_that_looks_at_the_test_questions(project):
    suite = plug_in(project, "return range(len(pool.tests), len(pool.tests) + k)")
    assert harness.run(suite, limit=2).cells[0]["demos"] == ["10", "11", "12"]
