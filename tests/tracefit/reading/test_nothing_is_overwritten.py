"""Outputs spare the user's work, and say truly what they hold."""

import shutil
from pathlib import Path

import openpyxl
import pytest

LEVELS = ("system.csv", "software.csv")


def test_an_export_spares_a_filled_in_queue(cli):
    cli.init(*LEVELS)
    cli.workbook("queue.xlsx", Review=[["answer", "source_id", "target_id"], ["accept", "SYS-1", "SW-1"]])
    assert "may hold answers" in cli.refused("export", "-o", "queue.xlsx")
    assert openpyxl.load_workbook("queue.xlsx").active["A2"].value == "accept"
    for _ in range(2):
        cli.run("export", "-o", "links.xlsx")


@pytest.mark.parametrize("inputs", [(), LEVELS])
def test_suggestions_spare_the_project_file(cli, inputs):
    cli.init(*LEVELS)
    saved = Path("tracefit.toml").read_bytes()
    assert "Choose another name" in cli.refused("suggest", *inputs, "--method", "vsm", "-o", "tracefit.toml")
    assert Path("tracefit.toml").read_bytes() == saved


def test_a_folder_can_be_initialised_again_with_other_options(cli):
    cli.write(sources="ID,Text\nA-1,Heat.\nB-1,Stop.\n", targets="ID,Text\nT-1,Sample.\n")
    cli.init(".")
    cli.run("init", ".", "--select", "prefix:A", "--select", "all", "--force")
    assert [one.split()[1] for one in cli.findings("uncovered")] == ["A-1"]


def test_a_project_file_may_end_in_capitals(cli):
    cli.init(*LEVELS)
    shutil.move("tracefit.toml", "KILN.TOML")
    assert len(cli.findings(None, "KILN.TOML")) == 6


def test_a_reqif_export_names_the_doubtful_relations_that_its_copy_holds(cli, reqif_text):
    def save(text):
        texts = {"a": "Heat.", "b": text, "c": "Stop."}
        one = {key: (key, "Requirement", {"ReqIF.ForeignID": key, "ReqIF.Text": own}) for key, own in texts.items()}
        relations = [("b", "a", "Satisfies"), ("c", "a", "Satisfies")]
        Path("a.reqif").write_text(reqif_text({"High": [one["a"]], "Low": [one["b"], one["c"]]}, relations))

    save("Sample.")
    cli.init("a.reqif")
    cli.write(answers="answer,source_id,target_id\nreject,a,c\n")
    cli.run("review", "--import", "answers.csv", "--reviewer", "first")
    save("Sample twice.")
    said = cli.run("export", "-o", "copy.reqif").stderr
    assert "Relations in the copy that are suspect: a -> b" in said
    assert "Relations in the copy that were rejected, and are for you to delete: a -> c" in said
    assert "not exported" not in said
    assert cli.inspect("copy.reqif")["links"] == 2


def test_an_export_spares_a_queue_that_a_script_filled_in(cli):
    from tracefit.outputs import Sheet, write_workbook

    cli.init(*LEVELS)
    write_workbook(
        Path("queue.xlsx"), [Sheet("Review", {"answer": 9, "source_id": 9}, [["", "SYS-1"]])], "review queue"
    )
    book = openpyxl.load_workbook("queue.xlsx")
    book.active["A2"] = "accept"
    book.save("queue.xlsx")
    assert "may hold answers" in cli.refused("export", "-o", "queue.xlsx")


@pytest.mark.parametrize("ending", ["md", "txt"])
def test_outputs_in_a_folder_of_documents_are_not_read_back(cli, ending):
    Path("specs").mkdir()
    for number in (1, 2):
        Path(f"specs/SW-{number}.{ending}").write_text(f"[SW-{number}] Pump {number} shall stop.\n\nCovers: SYS-1\n")
    cli.init("system.csv", "specs")
    before = cli.run("inspect", "--json", "--items").stdout
    cli.run("report", "-o", "specs/report.html")
    cli.run("export", "-o", "specs/links.csv")
    assert cli.run("inspect", "--json", "--items").stdout == before
