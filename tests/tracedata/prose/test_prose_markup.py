"""What is particular to each format of markup, and folders of documents."""

import pytest

from tracedata.formats.prose import source
from tracedata.support.errors import UserError

STOP, SOUND = "The pump shall stop.", "The alarm shall sound."
INCLUDES = {
    "a.rst": f"[SW-1] {STOP}\n\n.. include:: NAME\n",
    "a.adoc": f"[SW-1] {STOP}\n\ninclude::NAME[]\n",
    "a.sdoc": f"[DOCUMENT]\nTITLE: A\n\n[REQUIREMENT]\nUID: SW-1\nSTATEMENT: {STOP}\n\n"
    "[DOCUMENT_FROM_FILE]\nFILE: NAME\n",
}


def test_openfasttrace(prose):
    read = prose(
        "a.md",
        "# Design\n### The pump shall stop in time\n`dsn~stop~1`\nStatus: draft\n\nThe relay opens.\n\n"
        "Rationale:\n\nIt is simple.\n\n"
        "Covers:\n* `req~stop~1`\n* [`req~safe~2`](a.md#b)\n\nDepends:\n* `dsn~other~1`\n\nNeeds: impl, utest\n\n"
        "Here is an example:\n```\n`dsn~example~1`\n```\n<!-- oft:off -->\n`dsn~off~1`\n\nNot this.\n<!-- oft:on -->\n",
    )
    (item,) = read.items.values()
    assert (item.id, item.type, item.text) == ("dsn~stop~1", "dsn", "The relay opens.")
    assert (item.title, item.notes) == ("The pump shall stop in time", "Rationale: It is simple.")
    assert item.attributes == {"Status": "draft", "Depends": "dsn~other~1", "Needs": "impl, utest"}
    assert (read.links, read.unread) == ({("req~stop~1", item.id), ("req~safe~2", item.id)}, [])


def test_markdown_keeps_brackets_and_scripts_and_drops_struck_text(prose):
    text = "[SW-1] At level <min and flow >0 it shall log <ALARM_ID> at 10<sup>3</sup> Hz for ~~5~~2 s.\n\n"
    read = prose("a.md", f"{text}    **SW-2** {SOUND}\n\n```{{req}} Title\n:id: SW-3\n:links: SYS-1\n\n{STOP}\n```")
    assert read.texts == {
        "SW-1": "At level <min and flow >0 it shall log <ALARM_ID> at 10^3 Hz for 2 s.",
        "SW-2": SOUND,
        "SW-3": STOP,
    }
    assert read.links == {("SYS-1", "SW-3")}


def test_restructured_text(prose):
    read = prose(
        "a.rst",
        f"Pump\n====\n\nREQ-1: Stop\n-----------\n\n{STOP}\n\n:Parents: SYS-1\n\n"
        ".. req:: Alarm\n   :id: REQ_2\n   :links: SYS-1; SYS-2\n   :status: open\n\n"
        "   The :term:`alarm` **shall** sound.\n\n   .. note:: Loudly.\n\n"
        ".. list-table::\n   :header-rows: 1\n\n   * - ID\n     - Text\n   * - REQ-3\n     - The door shall lock.\n\n"
        ".. needtable::\n   :filter: id == 'REQ_2'\n\n.. This comment shall stay unseen.\n",
    )
    assert (read.texts, read.unread) == ({"REQ-1": STOP, "REQ_2": SOUND, "REQ-3": "The door shall lock."}, [])
    assert read.links == {("SYS-1", "REQ-1"), ("SYS-1", "REQ_2"), ("SYS-2", "REQ_2")}
    item = read.items["REQ_2"]
    assert (item.title, item.type, item.notes, item.place[-7:]) == ("Alarm", "req", "Loudly.", "line 11")


def test_asciidoc(prose):
    read = prose(
        "a.adoc",
        f"= Pump\n:revnumber: 2.1\n:device: pump\n\n[requirement,id=REQ-1]\n====\nThe {{device}} shall stop.\n====\n\n"
        f"[[REQ-2]]\n{SOUND}\n\nREQ-3:: The lamp _shall_ flash. +\nCovers: SYS-1\n\n// REQ-9: It shall not count.\n\n"
        '[cols="1,3"]\n|===\n| ID# ^| Rule\n| `REQ-4` | MUST run the motor at its rated speed.\n'
        "2+| _This is for the sake of the motor._\n"
        "| `REQ-5`\n| MUST lock the door while the motor runs.\n|===\n",
    )
    assert list(read.texts.values()) == [
        STOP,
        SOUND,
        "The lamp shall flash.",
        "MUST run the motor at its rated speed.",
        "MUST lock the door while the motor runs.",
    ]
    assert (read.links, read.document.revision) == ({("SYS-1", "REQ-3")}, "2.1")
    assert read.items["REQ-4"].notes == "This is for the sake of the motor."


def test_html(prose):
    read = prose(
        "a.html",
        f"<style>.old {{text-decoration: line-through}}</style><nav>REQ-1 Stop</nav><h1>Pump</h1>\n"
        f"<p><b>REQ-1</b><br>The pump\nshall <span class=old>start</span>stop.</p><dl><dt>REQ-2<dd>{SOUND}</dl>\n"
        "<table><thead><tr><th>ID<th>Text<th>Parent</thead>\n<tr><td>REQ-3<td>It shall run.<td rowspan=2>SYS-1\n"
        "<tr><td>REQ-4<td>It shall lock.</table><table><tr><td>REQ-5<td>It shall open.</table>"
        "<p hidden>REQ-6 It shall hide.</p><script>shall()</script>",
    )
    assert list(read.texts.values()) == [STOP, SOUND, "It shall run.", "It shall lock.", "It shall open."]
    assert (read.links, read.unread) == ({("SYS-1", "REQ-3"), ("SYS-1", "REQ-4")}, ["REQ-6 It shall hide."])


def test_plain_text(prose):
    read = prose(
        "a.txt",
        "KILN\n\n3. REQUIREMENTS\n\n3.1 Heating\n3.1.1 The kiln shall hold its\n      temperature.\n"
        "3.1.2 The kiln shall stop when:\n      a) the door opens;\n      b) the fuse blows.\n",
    )
    assert read.texts == {
        "3.1.1": "The kiln shall hold its temperature.",
        "3.1.2": "The kiln shall stop when:\na) the door opens;\nb) the fuse blows.",
    }
    assert prose("a.txt", f"ID\tText\nS1\t{STOP}\n").texts == {"S1": STOP}


def test_strictdoc(prose):
    read = prose(
        "a.sdoc",
        "[DOCUMENT]\nTITLE: Pump\n\n[[SECTION]]\nTITLE: Motor\n\n[TEXT]\nSTATEMENT: Hello.\n\n[REQUIREMENT]\nUID: Z-1\n"
        f"TITLE: Stop\nSTATEMENT: >>>\n{STOP}\n<<<\nRATIONALE: Safety.\nRELATIONS:\n- TYPE: Parent\n  VALUE: S-1\n"
        "- TYPE: Child\n  VALUE: T-1\n- TYPE: File\n  VALUE: a.c\n\n[[/SECTION]]\n",
    )
    assert (read.texts, read.links) == ({"Z-1": STOP}, {("S-1", "Z-1"), ("Z-1", "T-1")})
    assert (read.items["Z-1"].section, read.items["Z-1"].notes) == ("Pump / Motor", "RATIONALE: Safety.")


@pytest.mark.parametrize("name", INCLUDES)
def test_an_include_is_followed_only_within_the_folder(read_path, tmp_path, name):
    (folder := tmp_path / "project").mkdir()
    other = f"[REQUIREMENT]\nUID: SW-2\nSTATEMENT: {SOUND}\n" if name == "a.sdoc" else f"[SW-2] {SOUND}\n"
    for path in (folder / "inside.inc", tmp_path / "outside.inc"):
        path.write_text(other)
    (folder / "link.inc").symlink_to(tmp_path / "outside.inc")

    def including(target):
        (folder / name).write_text(INCLUDES[name].replace("NAME", target))
        return read_path(folder / name)

    assert including("inside.inc").texts == {"SW-1": STOP, "SW-2": SOUND}
    for target in ("../outside.inc", str(tmp_path / "outside.inc"), "link.inc", "missing.inc"):
        read = including(target)
        assert (read.texts, read.unread) == ({"SW-1": STOP}, [target])
    with pytest.raises(UserError, match="includes itself"):
        including(name)


@pytest.mark.parametrize("directive", [".. csv-table::\n   :file: NAME", ".. raw:: html\n   :file: NAME"])
def test_no_directive_reads_a_file(prose, tmp_path, directive):
    (tmp_path / "outside.csv").write_text(f"ID,Text\nSW-2,{SOUND}\n")
    read = prose("a.rst", f"[SW-1] {STOP}\n\n{directive}\n".replace("NAME", str(tmp_path / "outside.csv")))
    assert read.texts == {"SW-1": STOP}
    assert SOUND not in str(read.document.unread + read.document.skipped)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.md", ">" * 200 + " x", "past the limit"),
        ("a.html", "<div>" * 3000 + "x", "too deeply nested"),
        ("a.rst", "".join(f"{' ' * depth}x\n\n" for depth in range(600)), "nested too deeply"),
        ("a.md", b"PK\3\4" + bytes(range(256)) * 9, "not text"),
        ("a.sdoc", "[REQUIREMENT]\nSTATEMENT: >>>\nIt shall", "line 2: this >>> has no <<<"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_bad_markup_is_refused(prose, name, content, message):
    with pytest.raises(UserError, match=message):
        prose(name, content)


def test_a_text_past_the_limit_is_refused(prose, monkeypatch):
    monkeypatch.setattr(source, "MAX_TEXT_BYTES", 2**20)
    with pytest.raises(UserError, match="over the limit of 1 MiB"):
        prose("a.md", "x" * (2**20 + 1))


def test_the_code_page_is_said_and_can_be_set(prose):
    content = "[SW-1] The café shall open.".encode("mac-roman")
    assert "--encoding" in prose("a.md", content).document.assumed[0]
    assert prose("a.md", content, encoding="mac-roman").texts == {"SW-1": "The café shall open."}


def test_a_folder_of_documents(read_path, tmp_path):
    files = {
        "motor/README.md": f"[SW-1] {STOP}\n",
        "index.rst": ".. include:: alarm.rst\n",
        "alarm.rst": f"[SW-2] {SOUND}\n\nCovers: SYS-1\n",
        "SW-3.md": "---\nid: SW-3\nparents:\n  - SYS-2\n---\nThe lamp flashes.\n",
        "guide.md": "You should install it first.\n",
        "draft.md": "The fan shall run.\n",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    read = read_path(tmp_path)
    assert sorted(item.id for item in read.document.items) == ["SW-1", "SW-2", "SW-3"]
    assert (read.links, read.unread) == ({("SYS-1", "SW-2"), ("SYS-2", "SW-3")}, ["The fan shall run."])
    assert read_path(tmp_path, exclude=["draft.md"]).unread == []


@pytest.mark.parametrize("name", ["a.md", "a.html", "a.txt"])
def test_characters_that_nobody_sees_are_left_out(prose, name):
    assert prose(name, "[SW\u200b-1] The \x1b[32mpump\x1b[0m shall\x01 st\xadop.").texts == {"SW-1": STOP}


def test_a_workbook_among_documents_is_unread(read_path, tmp_path):
    (tmp_path / "a.md").write_text(f"[SW-1] {STOP}")
    (tmp_path / "more.xlsx").touch()
    assert read_path(tmp_path).unread == ["more.xlsx"]


@pytest.mark.parametrize("ending", [".txt", ".md"])
def test_a_folder_with_a_file_for_each_requirement_keeps_their_names(read_path, tmp_path, ending):
    for name, text in (("stop", STOP), ("sound", SOUND)):
        (tmp_path / name).with_suffix(ending).write_text(text)
    assert {id_.partition(".")[0]: text for id_, text in read_path(tmp_path).texts.items()} == {
        "stop": STOP,
        "sound": SOUND,
    }


def test_a_markdown_row_with_too_many_cells_is_reported(prose):
    rows = ["| SW-1 | It shall keep |e| low. | SYS-1 |", r"| SW-2 | It shall keep \|e\| low. | SYS-2 | |"]
    read = prose("a.md", "\n".join(["| ID | Text | Parent |", "|-|-|-|", *rows]))
    assert (read.unread, read.texts["SW-2"]) == (rows[:1], "It shall keep |e| low.")


def test_a_requirement_without_spaces_is_no_link_definition(prose):
    read = prose(
        "a.md", f"[SW-1]: {STOP}\n\n[SW-2]: ポンプを止めること。\n\n[SYS-1]: sys.md#one\n[SYS-2]: https://a.example\n"
    )
    assert (read.texts, read.unread) == ({"SW-1": STOP, "SW-2": "ポンプを止めること。"}, [])


@pytest.mark.parametrize(
    ("name", "form"), [("a.md", "```{{{}}} {}\n```"), ("a.md", ":::{{{}}} {}\n:::"), ("a.rst", ".. {}:: {}")]
)
def test_no_directive_hides_a_requirement_or_a_link(prose, name, form):
    prose("other.txt", f"[SW-2] {SOUND}")
    hidden = "[SW-3] The door shall lock."
    directives = [("Include", "other.txt"), ("needextend", "SW-1"), ("dropdown", hidden), ("only", "html")]
    read = prose(name, "\n\n".join([f"[SW-1] {STOP}", *(form.format(*one) for one in directives)]))
    assert (read.texts, read.unread) == ({"SW-1": STOP, "SW-2": SOUND}, ["SW-1", hidden])


def test_a_mistyped_directive_is_reported(prose):
    read = prose("a.rst", f"[SW-1] {STOP}\n\n.. req: Alarm\n   :id: SW-2\n\n   {SOUND}\n\n.. todo: check the values\n")
    assert read.unread == [f"req: Alarm\n:id: SW-2\n\n{SOUND}"]


def test_substitutions_are_made_as_docutils_makes_them(prose):
    prose("values.rst", f"[SW-2] {SOUND}\n\n.. |limit| replace:: 5 |unit|\n")
    text = "[SW-1] It shall stop at |Limit| [1]_ or |other|.\n\n.. include:: values.rst\n\n.. |unit| replace:: ml\n"
    assert prose("a.rst", text).texts["SW-1"] == "It shall stop at 5 ml or |other|."
    doubling = "".join(f".. |s{at}| replace:: |s{at + 1}| |s{at + 1}|\n" for at in range(40))
    with pytest.raises(UserError, match="once its substitutions are made"):
        prose("a.rst", f"[SW-1] It shall stop at |s0|.\n\n{doubling}")
