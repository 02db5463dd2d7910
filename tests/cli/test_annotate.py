"""The annotation loop, in the terminal and through a file."""

import re
import signal
import subprocess

import pytest
from support.mock import unsure
from support.processes import COMMAND, cli, until
from support.project import read_lines, sums


@pytest.fixture
def unannotated(project, mock):
    """A run whose `active` cell has picked questions 4, 9 and 14, which have no rationales."""
    mock.script = unsure
    train = [{"question": row["question"], "answer": row["answer"]} for row in sums(30, 2000)]
    suite = project.write(train=train, methods=["active"])
    assert "cannot choose until" in cli("annotate", suite, code=1).stdout
    assert "harness annotate" in cli("run", suite, code=1).stderr
    assert not any(seen.shots for seen in mock.requests)
    return suite


def test_annotating_in_the_terminal_survives_an_interrupt(project, mock, unannotated):
    listed = cli("annotate", unannotated, "--list").stdout
    assert listed.count("The model's answers: ") == 3
    assert all(f"{answer} (1)" in listed for answer in range(2004, 2009))
    saved = project.folder / "annotations/sums.jsonl"
    with subprocess.Popen(
        [*COMMAND, "annotate", unannotated], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as typing:
        typing.stdin.write("Start at 4.\n\nAdd on.\n.\nHalf a thought\n")
        typing.stdin.flush()
        until(lambda: saved.exists() and "Half" in saved.read_text())
        typing.send_signal(signal.SIGINT)
        assert typing.wait() == 130
    assert [line["rationale"] for line in read_lines(saved)] == ["Start at 4.\nAdd on.", "Half a thought"]
    assert "harness annotate" in cli("run", unannotated, code=1).stderr
    resumed = cli("annotate", unannotated, input="and the rest.\n.\nThe last.").stdout
    assert "You had begun:\nHalf a thought" in resumed
    assert stored(project)[1:] == ["Half a thought\nand the rest.", "The last."]
    cli("run", unannotated)
    assert mock.requests[-1].shots[1] == "A: Let's think step by step.\nStart at 4.\nAdd on.\nThe answer is 2004."


def test_annotating_through_a_file(project, mock, unannotated):
    cli("annotate", unannotated, "--file", "todo.md")
    sheet = project.folder / "todo.md"
    text = sheet.read_text()
    sheet.write_bytes(
        b"\xef\xbb\xbf" + text.replace("\n\n\n", "\n\n## Steps\nÉtape.\n> 3\n", 2).replace("\n", "\r\n").encode()
    )
    assert "Still to annotate: 1 question" in cli("annotate", unannotated, "--file", sheet).stdout
    sheet.write_bytes(sheet.read_bytes() + b"Done.")
    assert "No chosen question lacks" in cli("annotate", unannotated, "--file", sheet).stdout
    cli("run", unannotated)
    assert [shot.split("\n")[1:-1] for shot in mock.requests[-1].shots[1::2]] == [["## Steps", "Étape.", "> 3"]] * 2 + [
        ["Done."]
    ]


def test_a_worksheet_with_a_lost_heading_saves_nothing(project, unannotated):
    cli("annotate", unannotated, "--file", "todo.md")
    sheet = project.folder / "todo.md"
    sheet.write_text(sheet.read_text().replace("\n\n\n", "\n\nMine.\n").replace("## sums, question 9", "question 9"))
    assert "keep the heading" in cli("annotate", unannotated, "--file", sheet, code=2).stderr
    assert not (project.folder / "annotations").exists()


def test_an_old_worksheet_does_not_undo_a_later_edit(project, unannotated):
    cli("annotate", unannotated, "--file", "todo.md")
    sheet, saved = project.folder / "todo.md", project.folder / "annotations/sums.jsonl"
    sheet.write_text(sheet.read_text().replace("\n\n\n", "\n\nFirst thought.\n"))
    cli("annotate", unannotated, "--file", sheet)
    saved.write_text(saved.read_text().replace("First", "Second"))
    cli("annotate", unannotated, "--file", sheet)
    assert "First" not in saved.read_text()


def test_a_suggested_command_keeps_the_flags(project, unannotated):
    assert f"harness annotate {unannotated} --pool 9`" in cli("run", unannotated, "--pool", 9, code=1).stderr


def stored(project):
    return [line["rationale"] for line in read_lines(project.folder / "annotations/sums.jsonl")]


def edit(path, old, new, count=1):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new, count))


@pytest.fixture
def sheet(project, unannotated):
    cli("annotate", unannotated, "--file", "todo.md")
    return project.folder / "todo.md"


def test_the_latest_correction_wins_wherever_it_is_made(project, unannotated, sheet):
    edit(sheet, "Rationale:\n\n\n", "Rationale: A tpyo.\n")
    cli("annotate", unannotated, "--file", sheet)
    edit(sheet, "tpyo", "typo")
    cli("annotate", unannotated, input="Typed.\n.\n")
    assert "replaced this rationale:\nA tpyo." in cli("annotate", unannotated, "--file", sheet).stdout
    assert stored(project) == ["A typo.", "Typed."]

    edit(project.folder / "annotations/sums.jsonl", "A typo.", "Better.")
    sheet.write_text(sheet.read_text() + "The last.")
    assert "kept this later rationale" in cli("annotate", unannotated, "--file", sheet).stdout
    assert stored(project) == ["Better.", "Typed.", "The last."]


def test_a_formatter_may_wrap_and_escape_a_worksheet(project, unannotated, sheet):
    edit(sheet, "\n\n\n", "\n\nMine.\n", 3)
    edit(sheet, "The model's answers", "The model's\nanswers", 3)
    sheet.write_text(re.sub(r"[\[\]()]", r"\\\g<0>", sheet.read_text()))
    cli("annotate", unannotated, "--file", sheet)
    assert stored(project) == ["Mine."] * 3


@pytest.mark.parametrize("typed", ["\n> My steps.\n\nRationale:", "\n\nMy steps.\n\nRationale:", "\n\nMy steps."])
def test_text_in_the_wrong_place_is_not_dropped(unannotated, sheet, typed):
    edit(sheet, "\n\nRationale:", typed)
    assert "line 6: there is new text" in cli("annotate", unannotated, "--file", sheet, code=2).stderr
