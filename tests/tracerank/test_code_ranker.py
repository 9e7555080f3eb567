"""The ranker on source code."""

import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from tracedata.formats.settings import Reading
from tracedata.pairs import Labels, Outline, Passage, Texts
from tracedata.workspace.lookup import open_project
from tracefit.ranking import default_ranker
from tracefit.suggesting import projects_in
from tracerank.method import Task
from tracerank.ranker.code import evidence
from tracerank.ranker.code.weights import read_code_weights


@pytest.fixture(scope="module")
def ranker():
    return default_ranker()


@pytest.fixture
def greenhouse(root, tmp_path, monkeypatch):
    shutil.copytree(root / "examples" / "greenhouse", tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    return lambda unit="function": projects_in(*open_project(["requirements.md", "code"], reading=Reading(unit=unit)))


def _scores(ranker, texts, labels=None):
    fitted = ranker.fit(Task(texts, labels or Labels.none()))
    return fitted.score(texts.all_pairs()).scores.reshape(len(texts.sources), -1)


@pytest.mark.parametrize("unit", ["function", "file"])
def test_the_marked_code_is_among_the_best_two_without_its_markers(ranker, greenhouse, unit):
    project = greenhouse(unit)[0]
    ranks = np.argsort(np.argsort(-_scores(ranker, project.texts)))[tuple(project.known.links.T)]
    assert ranks.max() <= 1
    assert ranks.mean() < 0.5


def test_a_requirement_with_no_code_has_the_lowest_best_score(ranker, greenhouse):
    project = greenhouse()[0]
    assert project.sources.ids[_scores(ranker, project.texts).max(axis=1).argmin()] == "GH-8"


def test_markers_and_the_order_of_the_functions_change_no_score(ranker, greenhouse):
    marked = greenhouse()[0].texts
    for path in Path("code").glob("*.py"):
        path.write_text("".join(line for line in path.read_text().splitlines(True) if "GH-" not in line))
    plain, order = greenhouse()[0].texts, np.random.RandomState(0).permutation(len(marked.targets))
    shuffled = Texts(plain.sources, *(tuple(side[at] for at in order) for side in (plain.targets, plain.outlines)))
    assert _scores(ranker, shuffled) == pytest.approx(_scores(ranker, marked)[:, order], abs=1e-3)


def _made_up(count):
    """Each requirement names the two words of one function."""
    words = [f"{one}{other}a" for one in ("ba", "ko", "mi", "tu", "ze") for other in ("ld", "nk", "rv", "st", "mp")]
    names = [f"{one} {other}" for one in words for other in words if one < other][:count]
    outlines = tuple(
        Outline(f"part {at // 10}", False, False, Passage("part", "", "", ""), (Passage(name, "", name, ""),))
        for at, name in enumerate(names)
    )
    return Texts(tuple(f"It shall {name}." for name in names[::10]), tuple(names), outlines)


def test_a_large_level_keeps_each_requirements_best_candidates(ranker, monkeypatch):
    monkeypatch.setattr(evidence, "_COMPARED_WHOLE", 100)
    monkeypatch.setattr(evidence, "_COMPARED_TOGETHER", 50)
    texts, sparing = _made_up(200), replace(ranker, settings=ranker.settings.model_copy(update={"all_pairs_up_to": 0}))
    scores = _scores(sparing, texts, Labels(np.array([[0, 0]]), np.array([True])))
    assert (scores > 0).sum(axis=1).tolist() == [100] * 20
    assert scores.argmax(axis=1).tolist() == list(range(0, 200, 10))


@pytest.mark.parametrize("name", ["stop", "", "ポンプ"])
def test_one_function_and_one_requirement_have_a_probability(ranker, name):
    passage = Passage(name, "", "", "")
    texts = Texts(("止める",), (name or "a.c",), (Outline("", False, False, passage, (passage,)),))
    assert 0 <= _scores(ranker, texts).item() < 1


def test_weights_are_refitted_on_code_and_swept_without_the_shipped_ones(tracefit, refused, greenhouse):
    tracefit("init", "requirements.md", "code")
    tracefit("refit", "tracefit.toml#code", "-o", "mine.json")
    assert len(read_code_weights(Path("mine.json")).fitted_on) == 1
    for output, options in (("shipped.csv", ()), ("mine.csv", ("--weights", "mine.json"))):
        tracefit("suggest", "-o", output, *options)
    assert Path("mine.csv").read_text() != Path("shipped.csv").read_text()
    assert "Fit each kind apart" in refused("refit", "tracefit.toml#code", "example", "-o", "mixed.json")

    Path("other").mkdir()
    Path("other/code").mkdir()
    names = _made_up(12).targets
    functions = "".join(f"def {name.replace(' ', '_')}(): ...  # RQ-{at}\n" for at, name in enumerate(names))
    Path("other/code/a.py").write_text(functions)
    Path("other/spec.csv").write_text(
        "id,text\n" + "".join(f"RQ-{at},It shall {one}.\n" for at, one in enumerate(names))
    )
    levels = "".join(f'[[levels]]\nname = "{name}"\nfiles = ["{name}"]\n' for name in ("spec.csv", "code"))
    Path("other/tracefit.toml").write_text(f"format = 1\n{levels}")
    Path("sweep.toml").write_text(
        'datasets = ["tracefit.toml#code", "other"]\nprotocols = ["cross-project", "missing-links"]\ncomplete = true\n'
        '[[methods]]\nname = "ranker"\n'
    )
    tracefit("sweep", "run", "sweep.toml", "--output", "swept", "--workers", "1")
    assert "cross-project" in next(Path("swept").rglob("results.csv")).read_text()
