import csv
import io

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tracedata.formats.registry import read_document
from tracedata.formats.settings import Reading
from tracedata.support import text
from tracedata.support.errors import UserError
from tracedata.workspace.lookup import load_project, open_workspace

CLEAN = 'id,text\nS1,"Stop at 40 °C, or when the operator’s key is turned."\n007,Sound the alarm.\n'
TEXTS = ("Stop at 40 °C, or when the operator’s key is turned.", "Sound the alarm.")


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.encode(),
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.encode("cp1252"),
        CLEAN.replace("\n", "\r\n").encode(),
        CLEAN.replace("\n", "\r").encode(),
        CLEAN.replace("id,text", " ID , Text ,,").encode(),
        CLEAN.replace("\n", "\n\n,\n").encode(),
        ("Pump specification, issue B\n\n" + CLEAN).encode(),
        (CLEAN + "id,text\n").encode(),
        f"sep=;\nid;text\nS1;{TEXTS[0]}\n007;{TEXTS[1]}".encode(),
        f"owner\ttext\tid\nQA\t{TEXTS[0]}\tS1\n\t{TEXTS[1]}\t007\n".encode(),
    ],
)
def test_a_file_as_people_save_it_gives_the_clean_result(write_project, saved):
    sources = load_project(str(write_project(sources=saved, links=None))).sources
    assert (sources.ids, sources.texts) == (("S1", "007"), TEXTS)


@pytest.mark.parametrize(
    ("encoding", "written"),
    [
        ("cp1250", "System musi zatrzymać pompę w ciągu dwóch sekund od wykrycia błędu."),
        ("cp1252", "Le système doit arrêter la pompe après une défaillance."),
        ("cp1253", "Σταματά την αντλία εντός δύο δευτερολέπτων."),
        ("cp950", "系統應在偵測到故障後兩秒內停止幫浦。"),
    ],
)
def test_a_windows_code_page_is_read_rightly(write_project, encoding, written):
    folder = write_project(sources=f"id,text\nS1,{written}\n".encode(encoding), links=None)
    assert load_project(str(folder)).sources.texts == (written,)


words = st.text(st.sampled_from('ab ,;|\t"\n=é字'), min_size=1).map(str.strip).filter(bool)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(rows=st.dictionaries(words, words, min_size=1), separator=st.sampled_from(",;\t|"))
def test_any_table_round_trips(write_project, rows, separator):
    csv.writer(saved := io.StringIO(), delimiter=separator).writerows([("id", "text"), *rows.items()])
    sources = load_project(str(write_project(sources=saved.getvalue(), links=None))).sources
    assert dict(zip(sources.ids, sources.texts, strict=True)) == rows


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"targets": None}, "targets.csv: no such file"),
        ({"sources": "id,owner\nS1,a\n"}, "among 'id', 'owner'. Name them with --id-field and --text-field"),
        ({"sources": "id,text,Text\nS1,a,b\n"}, "two columns are named 'text'"),
        ({"sources": "id,text\nS1,a\nS1,b\n"}, r"row 3: 'S1' has another text in .* row 2"),
        ({"sources": "id,text\nS1, \n"}, "holds no requirements"),
        ({"sources": "id,text\nS1,Stop, then vent.\n"}, "row 2: more cells than headings"),
        ({"sources": 'id,text\nS1,"Stop\nS2,Vent\n'}, "row 2: .* quotation marks"),
        ({"sources": b"PK\x03\x04\x00\x00\xff\x81\x00\x9d" * 40}, "not text|no column"),
        ({"links": "source_id,target_id,label\nS1,T1,maybe\n"}, "row 2: label is 'maybe'"),
        ({"links": "source_id,target_id,label\nS1,T1,1\nS1,T1,0\n"}, "opposite label"),
        ({"links": "source_id,target_id,score,predicted\nS1,T1,0.1,0\n"}, "suggestions, not known links"),
    ],
)
def test_bad_input_names_its_cause(write_project, files, message):
    with pytest.raises(UserError, match=message):
        load_project(str(write_project(**files)))


def test_every_unused_row_is_reported(write_project):
    folder = write_project(
        sources="id,text\nS1,Stop.\nS2,\n,Vent.\nS1, Stop.\n",
        links="source_id,target_id,label\nS1,T1,1\nS2,T2,1\nS1,T9,1\nT2,S1,1\nS1,T3,0\n",
    )
    project = load_project(str(folder))
    assert project.known.pairs.tolist() == [[0, 0], [0, 1], [0, 2]]
    assert project.known.is_link.tolist() == [True, True, False]
    reasons = ["has no text", "no id", "repeats", "to 'S2', as 'S2' has no text", "'T9' is in no given file"]
    assert all(reason in note for reason, note in zip(reasons, project.left_out, strict=True))


def test_a_file_over_the_limit_is_refused(write_project, monkeypatch):
    monkeypatch.setattr(text, "MAX_FILE_BYTES", 10)
    with pytest.raises(UserError, match="over the limit"):
        load_project(str(write_project()))


def collection(*artifacts, info="", prolog=""):
    body = "".join(f"<artifact><id>{id_}</id><content>{content}</content></artifact>" for id_, content in artifacts)
    return f"{prolog}<artifacts_collection>{info}<artifacts>{body}</artifacts></artifacts_collection>"


EXTERNAL = "<collection_info><content_location>external</content_location></collection_info>"


def test_the_coest_forms(tmp_path):
    (low := tmp_path / "low").mkdir()
    (low / "T10.txt").write_text("Ring.")
    (low / "T1.2").write_text("Cut.")
    files = {
        "inline.xml": collection(("S1", "Don\x92t stop.")),
        "external.xml": collection(("S1", r"high\S1.txt"), info=EXTERNAL),
        "titles.xml": "<artifacts><artifact><art_id>S1</art_id>"
        "<art_title>Don’t stop.</art_title></artifact></artifacts>",
        "high/S1.txt": "Don’t stop.\n",
        "answers.xml": "<answer_set><link><source_artifact_id>S1</source_artifact_id>"
        "<target_artifact_id>T10.txt</target_artifact_id></link></answer_set>",
        "answers.txt": "%\nS1\nT10\n%\nS2\t\n",
        "answers.csv": "high,low\nS1.txt,T10.txt\n",
    }
    (tmp_path / "high").mkdir()
    for name, content in files.items():
        (tmp_path / name).write_text(content, "utf-8")
    for sources in ("inline.xml", "external.xml", "titles.xml", "high"):
        for links in ("answers.xml", "answers.txt", "answers.csv"):
            (level_pair,) = open_workspace([str(tmp_path / sources), str(low)], [tmp_path / links]).level_pairs
            assert (level_pair.sides[0].ids, level_pair.sides[0].texts) == (("S1",), ("Don’t stop.",))
            assert (level_pair.sides[1].ids, list(level_pair.imported)) == (("T1.2", "T10"), [(0, 1)])


def test_xml_reaches_no_file_outside_its_folder(tmp_path):
    (secret := tmp_path / "secret.txt").write_text("classified")
    (folder := tmp_path / "project").mkdir()
    path = folder / "sources.xml"
    path.write_text(collection(("S1", "../secret.txt"), info=EXTERNAL))
    with pytest.raises(UserError, match="outside the collection's folder"):
        read_document(path, Reading())
    path.write_text(collection(("S1", "a &leak;"), prolog=f'<!DOCTYPE a [<!ENTITY leak SYSTEM "{secret.as_uri()}">]>'))
    assert read_document(path, Reading()).items[0].text == "a &leak;"
