"""The XML exports of TestRail, TestLink and Zephyr Scale. Each case becomes a row for the table reader."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from lxml import etree

from tracedata.formats.document import Document
from tracedata.formats.markup import parse_xml, without_html
from tracedata.formats.settings import Reading
from tracedata.formats.tabular.items import read_items
from tracedata.formats.tabular.tables import Table
from tracedata.support.errors import UserError
from tracedata.support.text import read_bytes

MAX_BYTES = 128 * 2**20  # it is held as a tree


class _Tool(NamedTuple):
    cases: str
    columns: dict[str, str]  # each as an XPath from the case


_TESTRAIL = _Tool(
    "//cases/case",
    {
        "ID": "id",
        "Title": "title",
        "Section": "ancestor::section/name",
        "Steps": "(custom/preconds|custom/steps|custom/expected|custom/mission|custom/goals|custom/*/step/content"
        "|custom/*/step/expected|custom/*/step/additional_info|custom/testrail_bdd_scenario)",
        "References": "references|custom/*/step/refs",
        "Type": "type",
        "Priority": "priority",
    },
)
_TESTLINK = _Tool(
    "//testcase[@name and (summary or steps or externalid)]",
    {
        "ID": "fullexternalid|externalid[not(../fullexternalid)]",
        "Title": "@name",
        "Section": "ancestor::testsuite/@name",
        "Steps": "summary|preconditions|steps/step/actions|steps/step/expectedresults",
        "Requirement IDs": "requirements/requirement/doc_id",
        "Importance": "importance",
    },
)
_ZEPHYR_SCALE = _Tool(
    "//testCases/testCase",
    {
        "Key": "@key",
        "Title": "name",
        "Section": "folder",
        "Steps": "objective|precondition|testScript/details|testScript//step/description|testScript//step/testData"
        "|testScript//step/expectedResult",
        "Coverage": "issues/issue/key",
        "Status": "status",
        "Priority": "priority",
    },
)


def read_tool_xml(path: Path, reading: Reading) -> Document:
    root = parse_xml(read_bytes(path, MAX_BYTES), path)
    for tool in (_TESTRAIL, _TESTLINK, _ZEPHYR_SCALE):
        if cases := _found(root, tool.cases):
            rows, places = [(0, list(tool.columns))], {}
            for number, case in enumerate((one for one in cases if not isinstance(one, str)), start=1):
                places[number] = place = f"{path} line {case.sourceline}"
                cells = {name: _texts(_found(case, where), place) for name, where in tool.columns.items()}
                rows.append((number, [(" / " if name == "Section" else "\n").join(cells[name]) for name in cells]))
            read_items(document := Document(path), [Table(str(path), rows, places=places)], reading)
            return document
    if root.find(".//testcase") is not None:
        raise UserError(f"{path} holds test results, and no texts. Give it to `tracefit check --results`.")
    raise UserError(f"{path} holds no test cases of TestRail, TestLink or Zephyr Scale. Export it as CSV or ReqIF.")


def _found(element: etree._Element, where: str) -> list[etree._Element | str]:
    found = element.xpath(where)
    return [one for one in found if isinstance(one, str | etree._Element)] if isinstance(found, list) else []


def _texts(found: Iterable[etree._Element | str], place: str) -> list[str]:
    texts = (one if isinstance(one, str) else "".join(map(str, one.itertext())) for one in found)
    return [text for one in texts if (text := without_html(one, place).strip())]
