"""The rules that all formats share, on Markdown."""

import re

import pytest

from tracedata.support.errors import UserError

STOP, SOUND = "The pump shall stop.", "The alarm shall sound."


@pytest.mark.parametrize(
    ("form", "id_"),
    [
        ("[{id}] {text}", "SW-{}"),
        ("{id}: {text}", "FR1.{}"),
        ("- **{id}:** {text}", "NFR-0{}"),
        ("1. {id} {text}", "FR2.{}"),
        ("- [ ] {id} - {text}", "REQ_{}"),
        ("{id}. {text}", "R{}"),
        ("{id} {text}", "R.{}"),
        ("{id} {text}", "SRS 3.1.{}"),
        ("/{id}/ {text}", "LF{}0"),
        ("[{id}] {text}", "100{}"),
        ("{text} [{id}]", "REQ-00{}"),
        ("**{id}: [** {text} **]**", "SRS_PUMP_01_00{}"),
        ("{id} (Safety): {text}", "NFR-{}"),
        ("{id} / A,T\n{text}", "SYS-FUN-0{}0"),
        ("> **{id}** {text}", "REQ-{}"),
        ("[{id}]\n\n{text}", "SW-{}"),
        ("### {id} {{#anchor}}\n{text}", "RQ.SRS-{}.Pump.Stop"),
        ("### Title ({id})\n{text}", "REQ-{}"),
        ("### {id}\n{text}", "Requirement {}"),
        ("### Title\n`{id}`\n\n{text}", "req~name{}~1"),
        ("Name: Title\n\nID: {id}\n\nDescription: {text}", "0{}"),
        ("| ID | {id} |\n|---|---|\n| Description | {text} |\n| Priority | High |", "UC-{}"),
        ("## {id} Title\n| Field | Value |\n|---|---|\n| Description | {text} |\n| Priority | High |", "REQ-{}"),
    ],
)
def test_tags_are_learned_from_the_document(prose, form, id_):
    expected = {id_.format(1): STOP, id_.format(2): SOUND}
    read = prose("a.md", "# Pump\n\n" + "\n\n".join(form.format(id=key, text=text) for key, text in expected.items()))
    assert (read.texts, read.unread) == (expected, [])
    assert not any(item.id_is_generated for item in read.items.values())


@pytest.mark.parametrize(
    "paragraph",
    [
        f"It has two modes. [SW-1] {STOP} [SW-2] {SOUND}",
        f"{STOP} [SW-1] {SOUND} [SW-2]",
        "The pump shall [SW-1] stop. The alarm shall [SW-2] sound.",
    ],
)
def test_a_paragraph_may_hold_several_tags(prose, paragraph):
    assert prose("a.md", paragraph).texts == {"SW-1": STOP, "SW-2": SOUND}


def test_the_pattern_that_is_shown_gives_the_same_result_and_another_settles_it(prose):
    text = f"[SW-1] {STOP}\n\n[HW-1] {SOUND}\n\npump:lamp The lamp shall flash."
    read = prose("a.md", text)
    (rule,) = read.document.fields["rule"]
    assert rule == r"tags that match SW-\d+|HW-\d+"
    assert prose("a.md", text, id_pattern=rule.split()[-1]).texts == read.texts
    read = prose("a.md", text, id_pattern=r"SW-\d+|pump:\w+")
    assert (read.texts, read.unread) == ({"SW-1": STOP, "pump:lamp": "The lamp shall flash."}, [f"[HW-1] {SOUND}"])
    with pytest.raises(UserError, match=r"no id that matches 'X-\\d'"):
        prose("a.md", text, id_pattern=r"X-\d")


def test_a_requirement_takes_its_continuation_and_keeps_notes_apart(prose):
    read = prose(
        "a.md",
        "# Pump\n## Alarms\n### SW-1 Loud alarm\nThe alarm shall sound when:\n\n- the door opens,\n- a line blocks.\n\n"
        "It lasts a minute.\n\nStatus: agreed\nRationale: Nurses are busy.\n\nNote: see SW-2.\n\n"
        f"## Motor\n[SW-2] {STOP}\n",
    )
    item = read.items["SW-1"]
    assert item.text == "The alarm shall sound when:\n- the door opens,\n- a line blocks.\nIt lasts a minute."
    assert (item.title, item.section, item.attributes) == ("Loud alarm", "Pump / Alarms", {"Status": "agreed"})
    assert item.notes == "Rationale: Nurses are busy.\nNote: see SW-2."
    assert (item.place[-11:], read.items["SW-2"].section) == ("a.md line 3", "Pump / Motor")


@pytest.mark.parametrize(
    "form",
    [
        "[SW-1] {}\nCovers: SYS-1, SYS-2",
        "[SW-1] {}\n\n**Parents:** SYS-1; SYS-2.",
        "[SW-1] {}\n\nRef: [SYS-1] and [SYS-2]",
        "[SW-1] {}\n\nCovers:\n- SYS-1\n- [`SYS-2`](system.md)\n\n-Needs: nothing",
        "[SW-1] {} Satisfies: SYS-1 (partly), SYS-2",
        "[SW-1] {} [Covers: SYS-1, SYS-2]",
        "[SW-1] {} [SYS-1, SYS-2]",
        "SW-1 (SYS-1, SYS-2): {}",
        "| ID | Text |\n|---|---|\n| SW-1 | {}<br>Rationale: Safety.<br>Covers: SYS-1, SYS-2 |",
    ],
)
def test_parents(prose, form):
    read = prose("a.md", form.format(STOP))
    assert (read.texts, read.links) == ({"SW-1": STOP}, {("SYS-1", "SW-1"), ("SYS-2", "SW-1")})


def test_a_line_of_links_without_ids_is_unread_unless_it_says_none_or_derived(prose):
    read = prose("a.md", f"[SW-1] {STOP}\nCovers: the second one\n\n[SW-2] {SOUND}\nParents: derived")
    assert (read.links, read.unread) == (set(), ["SW-1 Covers: the second one"])
    assert [read.items[id_].derived for id_ in read.texts] == [False, True]


def test_contents_cross_references_history_and_annexes_make_no_requirement(prose):
    read = prose(
        "a.md",
        f"""# PS-2024-001 Pump
## Revision history
| Version | Date | Change |
|---|---|---|
| 1.0 | 2020-01-01 | First issue of the whole document |
| 1.1 | 2020-02-01 | SW-1 shall be reworded |
## Contents
- SW-1 Stop ..... 3
- [SW-2 Alarm](#alarm)
## Requirements
[SW-1] {STOP}

[SW-2] {SOUND}

[SW-1] is verified by test, as is [SW-2].

[SW-3] Deleted.

~~[SW-4] The lamp shall flash.~~

Covers: SYS-9
## Annex A Summary
[SW-1] {STOP}

| ID | Text |
|---|---|
| SW-2 | Alarm |
| SW-3 | The fan shall run. |
| SW-4 | The lamp shall flash. |
## Change log
- SW-9: removed
""",
    )
    assert (read.texts, read.links, read.unread) == ({"SW-1": STOP, "SW-2": SOUND}, set(), [])
    assert read.document.revision == "1.1"


def test_what_could_be_a_requirement_is_unread(prose):
    loose = ["RS232 shall be used.", "SW-1 The pump shall start.", "SW-7 shall be confirmed by the customer."]
    read = prose("a.md", f"[SW-1] {STOP}\n\n[SW-2] {SOUND}\n\n" + "\n\n".join(loose))
    assert read.texts == {"SW-1": STOP, "SW-2": SOUND}
    assert sorted(read.unread) == sorted(loose)


def test_tables_and_paragraphs_mix(prose):
    read = prose(
        "a.md",
        f"[SW-1] {STOP}\n\n## More\n| ID | Requirement | Parent |\n|---|---|---|\n| SW-2 | {SOUND} | SYS-1 |\n\n"
        "## Ports\n| Name | Description |\n|---|---|\n| ping_in | The port on which the answers to pings arrive |\n",
    )
    assert (read.texts, read.links) == ({"SW-1": STOP, "SW-2": SOUND}, {("SYS-1", "SW-2")})


def test_ids_that_start_again_get_their_section(prose):
    text = "".join(f"## 4.{n} Part\nREQ-1: Pump {n} shall stop.\n\nREQ-2: Fan {n} shall run.\n" for n in (1, 2))
    read = prose("a.md", text)
    assert list(read.texts) == ["4.1/REQ-1", "4.1/REQ-2", "4.2/REQ-1", "4.2/REQ-2"]
    assert all(item.id_is_generated for item in read.items.values())


def test_sentences_get_ids_that_survive_an_insertion(prose):
    text = f"# Pump\nIt should be noted that it is small.\n\n{STOP}\n\n"
    text += "The user must be warned:\n- by a lamp\n- by a horn\n\n"
    text += "It must meet the following requirements:\n1. The log should be kept.\n2. The log shall be signed.\n"
    before = prose("a.md", text)
    assert list(before.texts.values()) == [
        STOP,
        "The user must be warned:\n- by a lamp\n- by a horn",
        "The log should be kept.",
        "The log shall be signed.",
    ]
    assert all(re.fullmatch(r"auto-[0-9a-f]{8}", id_) and item.id_is_generated for id_, item in before.items.items())
    assert "ids are generated" in before.document.assumed[0]
    after = prose("a.md", text.replace(STOP, f"{SOUND}\n\n{STOP}").replace("1. ", "1. The fan shall run.\n1. "))
    assert before.texts.items() < after.texts.items()


def test_bullets_under_a_heading_of_requirements_need_no_shall(prose):
    read = prose(
        "a.md",
        "## Goals\n- We want to sell many of them.\n## Functional requirements\n1. Search for books\n"
        "   1. Allow users to search by title\n   2. The system will show results in pages.\n"
        "## Non-functional requirements\n- Security: All data is encrypted at rest.\n",
    )
    assert list(read.texts.values()) == [
        "Allow users to search by title",
        "The system will show results in pages.",
        "Security: All data is encrypted at rest.",
    ]


def test_a_document_without_requirements_is_refused(prose):
    with pytest.raises(UserError, match=r"no tagged requirement.*--id-pattern"):
        prose("a.md", "# Notes\nWe met on Monday, and had tea.")


def test_a_range_or_a_disowned_parent_is_unread(prose):
    system = "".join(f"[SYS-{n}] Kiln {n} shall heat.\n\n" for n in (1, 2, 3))
    read = prose("a.md", f"{system}[SW-1] {STOP}\nCovers: SYS-1 - SYS-3\n\n[SW-2] {SOUND}\nCovers: SYS-2 (deleted)")
    assert read.links == {("SYS-1", "SW-1"), ("SYS-3", "SW-1")}
    assert read.unread == ["SW-1 Covers: SYS-1 - SYS-3", "SW-2 Covers: SYS-2 (deleted)"]


def test_the_number_of_the_document_is_no_requirement(prose):
    assert list(prose("a.md", f"# SRS-001 Pump specification\n{STOP}\n\n{SOUND}").texts.values()) == [STOP, SOUND]
