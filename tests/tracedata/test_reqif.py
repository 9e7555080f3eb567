import io
import zipfile
from xml.sax.saxutils import escape

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tracedata.support.errors import UserError


def requirement(key, id_, text, type_="Requirement"):
    return key, type_, {"ReqIF.ForeignID": id_, "ReqIF.Text": text}


def test_two_modules_that_share_ids(read, reqif_text):
    heading = ("h1", "Requirement", {"ReqIF.ForeignID": "9", "ReqIF.ChapterName": "Pump"})
    rich = "<p>Stop <b>now</b>:</p><!-- no --><ul><li>10<sup>3</sup></li><li>a</li></ul>"
    modules = {
        "Software": [requirement("b1", "1", "Cut."), requirement("b2", "2", "Ring.")],
        "System": [heading, requirement("a1", "1", rich), requirement("a2", "2", "Sound.")],
    }
    relations = [("b1", "a2", "Satisfies"), ("a1", "b2", "satisfied by"), ("b1", "a1", "References")]
    levels, links, workspace = read("a.reqif", files={"a.reqif": reqif_text(modules, relations)})
    assert levels == [{"1": "Stop now:\n10^3\na", "2": "Sound."}, {"1": "Cut.", "2": "Ring."}]
    assert (links, workspace.levels[0].requirements.sections) == ({("2", "1"), ("1", "2")}, ("Pump", "Pump"))
    assert read("a.reqif", select=["System", "Software"], links=())[1] == links
    both = read("a.reqif", "b.csv", files={"b.csv": "id,text\nT1,Log.\n"}, select=["all", "all"])[0][0]
    assert list(both) == ["Software/1", "Software/2", "System/1", "System/2"]


def test_a_relation_ends_in_another_file_or_in_none(read, reqif_text):
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        relations = [("b1", "a1", "Link"), ("b1", "gone", "Link")]
        archive.writestr("in/low.reqif", reqif_text({"Low": [requirement("b1", "T1", "Cut.")]}, relations))
    files = {"high.xml": reqif_text({"High": [requirement("a1", "S1", "Stop.")]}), "low.reqifz": packed.getvalue()}
    _, links, workspace = read("high.xml", "low.reqifz", files=files)
    assert (links, [one[:2] for one in workspace.dangling]) == ({("S1", "T1")}, [("gone", "T1")])


def test_a_chapter_name_is_a_title_where_headings_have_their_own_type(read, reqif_text):
    objects = [
        ("h", "Heading", {"ReqIF.ChapterName": "Pump", "ReqIF.Text": "About the pump."}),
        ("a", "System Requirement", {"ReqIF.ForeignID": "S1", "ReqIF.ChapterName": "Stop on demand"}),
        ("n", "Information", {"ReqIF.Text": "A remark."}),
    ]
    files = {"a.reqif": reqif_text({"S": objects}), "b.csv": "id,text\nT1,Log.\n"}
    assert read("a.reqif", "b.csv", files=files)[0][0] == {"S1": "Stop on demand"}


def test_an_object_is_in_every_specification_that_lists_it(read, reqif_text):
    common = requirement("c", "S2", "Log.")
    content = reqif_text(
        {"Pump": [requirement("a", "S1", "Stop."), common], "Alarm": [requirement("b", "S3", "Ring.")]}
    )
    content = content.replace(">b</SPEC-OBJECT-REF>", ">c</SPEC-OBJECT-REF>")
    files = {"a.reqif": content, "b.csv": "id,text,parent\nT1,Write.,S2\n"}
    for selected, ids in (("Pump", ["S1", "S2"]), ("Alarm", ["S2"]), ("all", ["S1", "S2", "S3"])):
        levels, links, _ = read("a.reqif", "b.csv", files=files, select=[selected, "all"])
        assert (list(levels[0]), links) == (ids, {("S2", "T1")})


def test_an_object_that_its_tool_has_deleted_is_skipped(read, reqif_text):
    objects = [requirement("a", "S1", "Stop."), requirement("b", "S2", "Go.")]
    for (*_, values), flag in zip(objects, ("false", "true"), strict=True):
        values["ReqIF.ForeignDeleted"] = flag
    levels, _, workspace = read(
        "a.reqif", "b.csv", files={"a.reqif": reqif_text({"S": objects}), "b.csv": "id,text\nT1,Log."}
    )
    assert levels[0] == {"S1": "Stop."}
    assert "'S2' is marked as deleted" in workspace.left_out[0]


def test_doubts_stop_the_reading(read, reqif_text):
    files = {"b.csv": "id,text\nT1,Log.\n"}
    for objects, message in (
        ([requirement("a", "1", "Stop."), requirement("b", "1", "Go.")], r"line \d+: '1' has another text in .* line"),
        ([("a", "Item", {"Deutsch": "Anhalten.", "English": "Stop it."})], "'Deutsch' or 'English'.*--text-field"),
    ):
        with pytest.raises(UserError, match=message):
            read("a.reqif", "b.csv", files={**files, "a.reqif": reqif_text({"S": objects})})
    modules = {"A": [requirement("a", "1", "Stop.")], "B": [requirement("b", "2", "Go.")]}
    with pytest.raises(UserError, match=r"which of its parts is above which.*--select"):
        read("a.reqif", files={"a.reqif": reqif_text(modules, [("a", "b", "Link")])})


def test_entities_are_not_resolved(read, reqif_text, tmp_path):
    (tmp_path / "secret").write_text("classified")
    declared = f'<!DOCTYPE a [<!ENTITY leak SYSTEM "{(tmp_path / "secret").as_uri()}">]><REQ-IF '
    content = reqif_text({"S": [requirement("a", "S1", "Stop &leak; now.")]}).replace("<REQ-IF ", declared)
    levels, _, _ = read("a.reqif", "b.csv", files={"a.reqif": content, "b.csv": "id,text\nT1,Log.\n"})
    assert levels[0] == {"S1": "Stop &leak; now."}


texts = st.lists(st.text(st.sampled_from('ab"é字<&>'), min_size=1), min_size=1).map(" ".join)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(sides=st.tuples(*[st.lists(texts, min_size=1, max_size=4)] * 2), data=st.data(), kind=st.booleans())
def test_any_project_round_trips(read, reqif_text, sides, data, kind):
    pairs = data.draw(st.sets(st.tuples(*(st.integers(0, len(side) - 1) for side in sides)), min_size=1))
    modules = {
        name: [requirement(f"{name}{at}", f"{at:03}", escape(text)) for at, text in enumerate(side)]
        for name, side in zip("HL", sides, strict=True)
    }
    relations = [(f"L{j}", f"H{i}", "refines") if kind else (f"H{i}", f"L{j}", "refined by") for i, j in pairs]
    levels, links, _ = read("a.reqif", files={"a.reqif": reqif_text(modules, relations)})
    assert levels == [{f"{at:03}": text for at, text in enumerate(side)} for side in sides]
    assert links == {(f"{i:03}", f"{j:03}") for i, j in pairs}
