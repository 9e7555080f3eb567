"""One generated specification, in every format."""

import contextlib
import textwrap

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tracedata.support.errors import UserError

_WORDS = ["the", "valve", "open", "within", "5", "seconds", "of", "a", "door-lock", "and", "RS232", "is", "20%", "Bus"]
phrases = st.lists(st.sampled_from(_WORDS), min_size=1, max_size=40).map(" ".join)
sentences = st.builds("The pump {} {} now.".format, st.sampled_from(["shall", "must", "should", "SHALL"]), phrases)
requirements = st.tuples(sentences, st.sets(st.integers(1, 30), max_size=3), st.none() | phrases, st.booleans())
tags = st.sampled_from(["[SW-{}] ", "FR1.{}: ", "REQ_00{} - "])


def paragraphs_of(specification, tag):
    for number, (text, parents, rationale, has_heading) in enumerate(specification, start=1):
        yield from [("heading", "Motor control")] * has_heading
        yield "text", tag.format(number) + text
        yield from [("text", "Covers: " + ", ".join(f"SYS-{one}" for one in parents))] * bool(parents)
        yield from [("text", f"Rationale: It is {rationale}.")] * bool(rationale)


@pytest.fixture(scope="module")
def write(word, pdf):
    forms = {
        "md": "## {}",
        "adoc": "== {}",
        "rst": "{}\n--------------------",
        "txt": "{}\n====================",
        "html": "<h2>{}</h2>",
    }

    def content(ending, paragraphs):
        if ending == "docx":
            return word.file(
                *(word.paragraph(text, style="Heading1" * (kind == "heading")) for kind, text in paragraphs)
            )
        if ending == "pdf":
            return pdf.file(*(pdf.heading(text) if kind == "heading" else text for kind, text in paragraphs))
        start = "<p>" * (ending == "html")
        return "\n\n".join(
            forms[ending].format(text) if kind == "heading" else start + textwrap.fill(text, break_on_hyphens=False)
            for kind, text in paragraphs
        )

    return content


ENDINGS = ["md", "adoc", "rst", "txt", "html", "docx", "pdf"]


@pytest.mark.parametrize("ending", ENDINGS)
@settings(max_examples=25)
@given(st.lists(requirements, min_size=2, max_size=8), tags)
def test_every_format_gives_the_same_texts_and_links(prose, write, ending, specification, tag):
    read = prose(f"a.{ending}", write(ending, list(paragraphs_of(specification, tag))))
    by_id = {tag.format(number).strip("[]:- "): one for number, one in enumerate(specification, start=1)}
    assert read.texts == {id_: one[0] for id_, one in by_id.items()}
    assert read.links == {(f"SYS-{parent}", id_) for id_, one in by_id.items() for parent in one[1]}


@pytest.mark.parametrize("ending", ["md", "docx"])
@given(st.lists(sentences, min_size=2, max_size=8, unique_by=str.casefold), st.integers(0, 7))
def test_generated_ids_survive_any_insertion(prose, write, ending, texts, at):
    whole = prose(f"a.{ending}", write(ending, [("text", text) for text in texts])).texts
    fewer = [("text", text) for number, text in enumerate(texts) if number != at % len(texts)]
    assert list(whole.values()) == texts
    assert prose(f"a.{ending}", write(ending, fewer)).texts.items() < whole.items()


_FORMS = [
    *("[SW-N] S", "- SW-N: S", "S", "- S", "  - S", "1. S", "2.N S", "## SW-N Title", "## SW-N", "## S", "> S"),
    *("S [SW-N]", "Rationale: S", "Status: S", "Covers: SYS-N", "Covers:", "Title: S", "It is so:", "---"),
    *("## Annex A", "## References", "## Revision history", "## Requirements", "## Introduction", "ID: SW-N"),
    *("| ID | Text |\n|-|-|\n| SW-N | S |", "| A | B |\n|-|-|\n| x | S |", "| ID | SW-N |\n|-|-|\n| Text | S |"),
]


@settings(max_examples=300)
@given(st.lists(st.sampled_from(_FORMS), min_size=1, max_size=10))
def test_no_shall_sentence_is_lost_without_a_word(prose, forms):
    blocks = [form.replace("-N", f"-{n}").replace(".N", f".{n}") for n, form in enumerate(forms, start=1)]
    marked = {n: f"Pump p{n}p shall stop." for n, block in enumerate(blocks) if "S" in block.split()}
    blocks = [" ".join(marked[n] if one == "S" else one for one in block.split(" ")) for n, block in enumerate(blocks)]
    read = prose("a.md", "[SW-100] The fan shall run.\n\n" + "\n\n".join(blocks))
    parts = [(item.text, item.title, item.notes, item.attributes) for item in read.document.items]
    said = str((parts, read.document.unread, read.document.skipped))
    assert [text for text in marked.values() if text[:-1] not in said] == []


_MARKS = [*"[](){}<>|*_`~#=-.:+\n\n \t", "SW-1", "shall", "Covers:", "|===", ".. req::", ":id:", "<td>", "<table>", "x"]


@pytest.mark.parametrize("ending", [*ENDINGS[:5], "sdoc"])
@given(st.lists(st.sampled_from(_MARKS), max_size=40).map("".join))
def test_any_markup_is_read_or_refused(prose, ending, text):
    with contextlib.suppress(UserError):
        assert all(item.place for item in prose(f"a.{ending}", text).document.items)
