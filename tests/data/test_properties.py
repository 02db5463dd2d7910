from decimal import Decimal

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from harness.data.dataset import Example
from harness.data.numerals import read_number
from harness.data.split import split
from harness.errors import UsageError

# Each example overwrites the one file, so sharing the fixtures between examples is safe.
seeded = settings(derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck))

EXTENSIONS = ["csv", "tsv", "json", "jsonl", "xlsx", "parquet"]
HEADER = ["question", "answer", "rationale"]
texts = st.text("ab ,;|\t\n\"'\\{}[]$%é語\u2028😀", max_size=20).map(lambda middle: f"x{middle}?")
numbers = st.decimals(-(10**9), 10**9, places=3)


@pytest.mark.parametrize("extension", EXTENSIONS)
@settings(seeded, max_examples=60)
@given(rows=st.lists(st.tuples(texts, numbers, st.none() | texts), min_size=1, max_size=6))
def test_what_is_written_is_read(load, encode, extension, rows):
    content = encode(extension, HEADER, [[question, float(answer), why] for question, answer, why in rows])
    dataset = load(content, f"a.{extension}", answer_type="number")
    assert [(example.question, Decimal(example.gold), example.rationale) for example in dataset.test] == rows


@pytest.mark.parametrize("extension", EXTENSIONS)
@settings(seeded, max_examples=150)
@given(place=st.floats(0, 1), cut=st.integers(0, 9), junk=st.binary(max_size=3) | st.sampled_from([b'"', b"\n", b","]))
def test_a_damaged_file_loads_or_is_refused_by_name(load, encode, extension, place, cut, junk):
    content = encode(extension, HEADER, [["One, and two?", 3, 'Say "three".'], ["Half?", 0.5, None]])
    start = int(place * len(content))
    try:
        dataset = load(content[:start] + junk + content[start + cut :], f"a.{extension}")
    except UsageError as error:
        assert f"a.{extension}" in str(error)
    else:
        assert dataset.test
        assert all(example.question and example.gold for example in dataset.test)


@seeded
@given(number=numbers, marks=st.sampled_from([",.", " .", "'.", ".,", " ,", "\u202f,"]))
def test_a_number_is_read_in_any_locale(number, marks):
    written = f"{number:,f}".translate(str.maketrans(",.", marks))
    assert Decimal(read_number(written, marks[1])) == number


@seeded
@given(
    repeated=st.lists(st.sampled_from(["Why?", "why? ", "WHY?", "How so?", "how  so?"]), max_size=12),
    seed=st.integers(),
)
def test_a_split_keeps_every_row_and_keeps_copies_together(repeated, seed):
    examples = [Example(str(n), text, "1") for n, text in enumerate([*repeated, *"abcdefgh"])]
    train, test = split(examples, 6, seed)
    assert len(test) == 6
    assert sorted(train + test, key=lambda example: int(example.id)) == examples
    assert not {e.question.lower()[:3] for e in train} & {e.question.lower()[:3] for e in test}
    assert set(split(examples[::-1], 6, seed)[1]) == set(test)
