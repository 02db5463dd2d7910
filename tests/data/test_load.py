import hashlib

import pytest

from harness.data.dataset import DatasetSpec, Example
from harness.data.load import load_dataset
from harness.errors import UsageError

TEST = "question,answer\nTwo and two?,4\n"
TEN = "question,answer\n" + "".join(f"Question {n}?,{n}\n" for n in range(10))


def test_two_files(load, write):
    write("train.csv", train := "Problem,answer,Working\nOne and one?,2,Add.\n")
    test = "Problem,answer\nTwo and two?,4\n"
    dataset = load(test, train="train.csv", columns={"question": "problem", "rationale": "Working"})
    assert (dataset.train, dataset.spec.k) == ([Example("0", "One and one?", "2", "Add.")], 4)
    assert dataset.checksums == {
        name: hashlib.sha256(text.encode()).hexdigest() for name, text in (("rows.csv", test), ("train.csv", train))
    }


@pytest.mark.parametrize("train", ["question\nOne and one?\n", "question,answer\nOne and one?,\n"])
def test_training_rows_may_have_no_answers(load, write, train):
    write("train.csv", train)
    assert load(TEST, train="train.csv").train == [Example("0", "One and one?", None)]


@pytest.mark.parametrize(("answer", "message"), [("", "is empty"), ("two", "not a number")])
def test_training_answers_are_held_to_the_test_files_type(load, write, answer, message):
    write("train.csv", f"question,answer\nA?,2\nB?,{answer}\n")
    with pytest.raises(UsageError, match=f"train.csv, line 3: .*{message}"):
        load(TEST, train="train.csv")


def test_unneeded_training_rows_are_not_read(write, tmp_path):
    write("test.csv", TEST)
    spec = DatasetSpec(train="absent.csv", test="test.csv")
    assert load_dataset("mine", spec, tmp_path, need_train=False).train == []
    with pytest.raises(UsageError, match=r"cannot read .*absent\.csv"):
        load_dataset("mine", spec, tmp_path)


@pytest.mark.parametrize("train", ["rows.csv", "./sub/../rows.csv", "sub/copy.csv"])
def test_training_on_the_test_file_points_to_a_split_and_to_auto_cot(load, write, train):
    write("sub/copy.csv", TEST)
    with pytest.raises(UsageError, match=r"same file.*file = .*auto-cot"):
        load(TEST, train=train)


@pytest.mark.parametrize("header", ["Problem", "question"])
def test_demonstrations_may_use_either_column_names(load, write, header):
    write("given.csv", f"{header},answer,rationale\nOne and one?,2.0,Add.\n")
    dataset = load(TEST.replace("question", "Problem"), demonstrations="given.csv", columns={"question": "Problem"})
    assert dataset.given == [Example("given-0", "One and one?", "2", "Add.")]


def test_a_demonstration_cannot_be_a_test_question(load, write):
    write("given.csv", "question,answer\nOne and one?,2\ntwo  and two?,4\n")
    with pytest.raises(UsageError, match=r"given\.csv, line 3: this is test question 0"):
        load(TEST, demonstrations="given.csv")


def test_a_demonstration_cannot_take_a_training_id(load, write):
    write("given.csv", "question,answer\nA?,2\n")
    write("train.csv", "id,question,answer\ngiven-0,B?,3\n")
    with pytest.raises(UsageError, match="also a training row's"):
        load(TEST, train="train.csv", demonstrations="given.csv")


@pytest.mark.parametrize("seed", [0, 1])
def test_a_split_is_fixed_by_its_seed(write, tmp_path, seed):
    write("all.csv", TEN)
    # Published results depend on this very rule.
    drawn = sorted(range(10), key=lambda n: hashlib.sha256(f"{seed}\nquestion {n}?".encode()).digest())
    dataset = load_dataset("mine", DatasetSpec(file="all.csv", split_seed=seed), tmp_path)
    assert [int(example.id) for example in dataset.test] == sorted(drawn[:3])
    assert [int(example.id) for example in dataset.train] == sorted(drawn[3:])


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ({"file": "all.csv", "test_size": 10}, "leaves none of its 10 rows"),
        ({"file": "all.csv", "test_size": 1.0}, "between 0 and 1"),
        ({"file": "all.csv", "test_size": 0}, "between 0 and 1"),
        ({"file": "all.csv", "test_size": float("nan")}, "between 0 and 1"),
        ({"file": "same.csv"}, "they stay together"),
        ({"file": "all.csv", "test": "all.csv"}, "either file"),
        ({"train": "all.csv"}, "no questions to score"),
        ({"test": "all.csv", "encoding": "utf-9"}, "unknown encoding"),
        ({"file": "all.csv", "columns": {"rationale": "Working"}}, "no column 'Working'"),
    ],
)
def test_mistakes(write, tmp_path, spec, message):
    write("all.csv", TEN)
    write("same.csv", "question,answer\n" + "A?,2\n" * 10)
    with pytest.raises(UsageError, match=message):
        load_dataset("mine", DatasetSpec(**spec), tmp_path)
