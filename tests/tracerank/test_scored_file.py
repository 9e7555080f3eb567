import numpy as np
import pytest

from tracedata.support.errors import UserError
from tracedata.workspace.lookup import load_project
from tracerank import scored_file
from tracerank.scored import ScoredPairs


@pytest.fixture
def project(write_project):
    return load_project(str(write_project(sources="id,text\n007,Stop.\n=1,Ring.\nNA,Log.\n", links=None)))


@pytest.mark.parametrize(
    ("edit", "is_as_written"),
    [
        (lambda text: text, True),
        (lambda text: "\ufeff" + text.replace("\n", "\r\n"), True),
        (lambda text: text.replace(",", ";").replace(".", ","), False),
        (lambda text: "\n".join(line.rsplit(",", 2)[0] for line in text.splitlines()), True),
        (lambda text: text.replace("predicted", "Predicted"), False),
        (lambda text: "Scores\n" + text, False),
        (lambda text: text + text.splitlines()[1], False),
        (lambda text: text + "gone,T1,0.5,1,1", False),
        (lambda text: text + "007,T1,0.25,1,1", False),
        (lambda text: text.replace("0.5,", "nan,"), False),
        (lambda text: text.replace("0.5,", ","), False),
        (lambda text: text.splitlines()[0] + "\n", False),
    ],
)
def test_a_large_file_is_read_as_a_small_one_is(project, tmp_path, monkeypatch, edit, is_as_written):
    scored = ScoredPairs(project.texts.all_pairs(), np.arange(9) / 8)
    scored_file.write_scored_pairs(path := tmp_path / "scores.csv", project, scored, scored.scores > 0.5)
    path.write_bytes(edit(path.read_text()).encode())

    def outcome():
        try:
            found, predicted = scored_file.read_scored_pairs(path, project, notes := [])
        except UserError as error:
            return str(error)
        return found.pairs.tolist(), found.scores.tolist(), np.asarray(predicted).tolist(), notes

    small = outcome()
    monkeypatch.setattr(scored_file, "_BYTES_WORTH_ARROW", 0)
    assert outcome() == small
    assert bool(scored_file._read_as_written(path, project)) == is_as_written
