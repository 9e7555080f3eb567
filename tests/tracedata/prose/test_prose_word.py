import pytest

from tracedata.support.errors import UserError

STOP, SOUND = "The pump shall stop.", "The alarm shall sound."
STRUCK, HIDDEN = "<w:strike/>", "<w:vanish/>"
HEADER = ("ID", "Requirement", "Parent")


@pytest.fixture(params=["paragraph", "table"])
def text_of(request, prose, word):
    """Of a requirement with these runs."""

    def read(*runs, **parts):
        in_table = word.table(HEADER, ("SW-1", word.paragraph(*runs), ""))
        block = in_table if request.param == "table" else word.paragraph("[SW-1] ", *runs)
        return prose("a.docx", word.file(block, **parts)).texts["SW-1"]

    return read


def test_struck_text_is_left_out(text_of, word):
    styles = f'<w:style w:type="character" w:styleId="Old"><w:rPr>{STRUCK}</w:rPr></w:style>'
    for look in (STRUCK, "<w:dstrike/>", '<w:rStyle w:val="Old"/>'):
        assert text_of("It shall wait ", word.run("5", look), "2 s.", styles=styles) == "It shall wait 2 s."
    assert text_of("It shall wait ", word.run("5", '<w:strike w:val="0"/>'), " s.") == "It shall wait 5 s."


def test_a_struck_row_covers_nothing_and_a_struck_parent_links_nothing(prose, word):
    struck = [word.run(text, STRUCK) for text in ("SW-2", SOUND, "SYS-2")]
    parents = word.paragraph(word.run("SYS-3, ", STRUCK), "SYS-1")
    read = prose("a.docx", word.file(word.table(HEADER, ("SW-1", STOP, parents), struck)))
    assert read.texts == {"SW-1": STOP}
    assert {link for link in read.links if link[1] in read.texts} == {("SYS-1", "SW-1")}


def test_the_parents_of_a_struck_paragraph_do_not_go_to_the_one_above(prose, word):
    read = prose("a.docx", word.file(f"[SW-1] {STOP}", word.run(f"[SW-2] {SOUND}", STRUCK), "Covers: SYS-2"))
    assert (read.texts, read.links) == ({"SW-1": STOP}, set())


def test_superscripts_and_subscripts(text_of, word):
    up, down = (f'<w:vertAlign w:val="{place}script"/>' for place in ("super", "sub"))
    runs = ("It shall hold 10", word.run("-", up), word.run("3", up), " l of H", word.run("2", down), "O.")
    assert text_of(*runs) == "It shall hold 10^-3 l of H_2O."


@pytest.mark.parametrize(("code", "sign"), [(0xA3, "≤"), (0xB3, "≥"), (0x6D, "μ"), (0xB1, "±")])
def test_symbol_characters(text_of, word, code, sign):
    inserted = f'<w:r><w:sym w:font="Symbol" w:char="F0{code:X}"/></w:r>'
    typed = (word.run(chr(one), '<w:rFonts w:ascii="Symbol"/>') for one in (code, 0xF000 + code))
    for run in (inserted, *typed):
        assert text_of("It shall be ", run, " 5.") == f"It shall be {sign} 5."


def test_equations_and_tracked_changes(text_of, word):
    half = "<m:oMath><m:f><m:num><m:r><m:t>1</m:t></m:r></m:num><m:den><m:r><m:t>2</m:t></m:r></m:den></m:f></m:oMath>"
    changed = f"<w:del><w:r><w:delText>h</w:delText></w:r></w:del><w:ins>{word.run(' s.')}</w:ins>"
    assert text_of("It shall wait ", half, changed) == "It shall wait 1/2 s."


@pytest.mark.parametrize("sentence", ["The fan SHALL run.", "The fan must run.", "Der Lüfter muss laufen."])
def test_a_normative_paragraph_beside_a_table_is_unread(prose, word, sentence):
    read = prose("a.docx", word.file(word.table(HEADER, ("SW-1", STOP, "")), sentence))
    assert (read.texts, read.unread) == ({"SW-1": STOP}, [sentence])


@pytest.mark.parametrize(
    ("heading", "header"),
    [
        ("", ("Rev", "Date", "Description")),
        ("", ("Version", "Author", "Description of the change")),
        ("", ("Version", "Datum", "Beschreibung")),
        ("", ("No.", "Date", "Description of change")),
        ("Revision History", ("ID", "When", "Description")),
    ],
)
def test_a_revision_history_is_not_the_requirements(prose, word, heading, header):
    rows = [(f"A{n}", f"2020-01-0{n}", f"Changed the wording of chapter {n} after the review.") for n in (1, 2, 3)]
    history = word.paragraph(heading, style="Heading1"), word.table(header, *rows)
    read = prose("a.docx", word.file(*history, word.paragraph("Motor", style="Heading1"), STOP, SOUND))
    assert list(read.texts.values()) == [STOP, SOUND]
    with pytest.raises(UserError, match="no table of requirements"):
        prose("a.docx", word.file(*history))


def test_styles_carry_id_title_text_and_parents(prose, word):
    values = {"ID": "SRS_1.1", "COV": "SSS_1.1, Derived", "TITLE": "SRS 1 Title", "TEXT": "SRS 1 Text"}
    styled = [word.paragraph(text, style=f"REQ_{name}") for name, text in values.items()]
    read = prose("a.docx", word.file(*styled, word.paragraph("It rings twice.", style="Requirement")))
    item = read.items["SRS_1.1"]
    assert (item.title, item.derived, read.links) == ("SRS 1 Title", True, {("SSS_1.1", "SRS_1.1")})
    assert list(read.texts.values()) == ["SRS 1 Text", "It rings twice."]
    assert read.document.fields["rule"] == ["paragraph styles"]


@pytest.mark.parametrize(("pattern", "ids"), [("%1.%2", ["1.1", "1.2"]), ("REQ-%2:", ["REQ-1", "REQ-2"])])
def test_automatic_numbers_are_generated_ids(prose, word, pattern, ids):
    blocks = [word.paragraph("Motor", style="Heading1", numbered=(1, 0))]
    blocks += [word.paragraph(text, numbered=(1, 1)) for text in (STOP, SOUND)]
    read = prose("a.docx", word.file(*blocks, lists=[("%1", pattern)]))
    assert read.texts == dict(zip(ids, (STOP, SOUND), strict=True))
    assert all(item.id_is_generated for item in read.items.values())


def test_automatic_numbers_in_an_id_column(prose, word):
    number = word.paragraph("", numbered=(1, 0))
    read = prose("a.docx", word.file(word.table(HEADER[:2], (number, STOP), (number, SOUND)), lists=[("SW-%1",)]))
    assert read.texts == {"SW-1": STOP, "SW-2": SOUND}
    assert all(item.id_is_generated for item in read.items.values())


def test_a_hidden_tag_counts_and_hidden_wording_is_unread(prose, word):
    content = word.file(word.paragraph(word.run("SW-1 ", HIDDEN), STOP), word.run(f"SW-2 {SOUND}", HIDDEN))
    read = prose("a.docx", content)
    assert (read.texts, read.unread) == ({"SW-1": STOP}, [f"SW-2 {SOUND}"])
    assert prose("a.docx", content, read_hidden=True).texts == {"SW-1": STOP, "SW-2": SOUND}


def test_contents_headers_and_footnotes_make_no_requirement(prose, word):
    read = prose(
        "a.docx",
        word.file(
            word.paragraph("SW-7 Old title\t3", style="TOC1"),
            word.paragraph(f"[SW-1] {STOP}", '<w:r><w:footnoteReference w:id="2"/></w:r>'),
            header1=word.paragraph("SW-100: This copy shall not be passed on."),
            footnotes=f'<w:footnote w:id="2">{word.paragraph("At once.")}</w:footnote>',
        ),
    )
    assert (read.texts, read.unread, read.items["SW-1"].notes) == ({"SW-1": STOP}, [], "At once.")


def test_a_test_report_among_other_tables(prose, word):
    purpose = "The purpose of this test is to verify the pump."
    tested = "; ".join(f"SW{number}" for number in range(1, 7))
    read = prose(
        "a.docx",
        word.file(
            word.table(("Procedure", "Description", "Requirements tested"), ("Pump_Test", purpose, tested)),
            word.table(("Requirement", "Description", "Status"), ("SW1", STOP, "Pass")),
            word.table(("DCR", "Description"), ("4157", "Update the comments in the configuration file")),
        ),
    )
    assert (read.texts, len(read.links)) == ({"Pump_Test": purpose}, 6)


@pytest.mark.parametrize("content", [b"", b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(600), None])
def test_a_damaged_or_encrypted_word_file_is_refused(refused, word, tmp_path, content):
    (tmp_path / "a.docx").write_bytes(word.file(STOP)[:200] if content is None else content)
    assert "damaged, encrypted" in refused("inspect", tmp_path / "a.docx")


def test_numbered_clauses_take_their_parts(prose, word):
    clauses = [(0, "Heating"), (1, STOP), (1, "It shall warn when:"), (2, "the door opens."), (1, "The kiln is blue.")]
    blocks = [word.paragraph(text, numbered=(1, level), style="Heading1" * (not level)) for level, text in clauses]
    read = prose(
        "a.docx", word.file(*blocks[:2], "It shall stay off.", *blocks[2:], lists=[("%1", "%1.%2", "%1.%2.%3")])
    )
    assert read.texts == {
        "1.1": f"{STOP}\nIt shall stay off.",
        "1.2": "It shall warn when:\n1.2.1 the door opens.",
        "1.3": "The kiln is blue.",
    }


def test_a_test_case_with_bold_labels_and_a_table_of_steps(prose, word):
    bold = [word.run(text, "<w:b/>") for text in ("TC-1", "Door", "Requirements covered")]
    steps = word.table(("Step", "Action", "Expected result"), ("1", "Open it", "The heater shall go off"))
    read = prose("a.docx", word.file(*bold[:2], steps, bold[2], "SW-3"))
    assert read.texts == {"TC-1": "| Step | Action | Expected result\n| 1 | Open it | The heater shall go off"}
    assert (read.items["TC-1"].title, read.links) == ("Door", {("SW-3", "TC-1")})


def test_row_numbers_that_start_again_name_different_requirements(prose, word):
    blocks = []
    for title, text in (("Functions", "User can log in with a password"), ("Speed", "Pages load within two seconds")):
        blocks += word.paragraph(title, style="Heading1"), word.table(("No.", "Requirement"), ("1", text))
    read = prose("a.docx", word.file(*blocks))
    assert read.texts == {"Functions/1": "User can log in with a password", "Speed/1": "Pages load within two seconds"}


def test_a_table_for_each_use_case(prose, word):
    read = prose(
        "a.docx",
        word.file(
            word.table(("Name: Log in",), ("ID: 01",), ("Actor: User",), ("Flow of events:\nShe types her name.",)),
            word.table(("Use case name", "Log out"), ("Actor", "User"), ("Description", "She leaves.")),
        ),
    )
    assert [(item.title, item.text, item.id_is_generated) for item in read.document.items] == [
        ("Log in", "Actor: User\nFlow of events: She types her name.", False),
        ("Log out", "Actor: User\nShe leaves.", True),
    ]
