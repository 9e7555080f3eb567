"""Test results in JUnit XML, as the runners of each language write it."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Literal, NamedTuple

from lxml import etree

from tracedata.formats.markup import TEXT_ONLY, reading_xml
from tracedata.support.errors import UserError
from tracedata.support.text import check_file

type Outcome = Literal["passed", "failed", "skipped"]

_FAILED = {"failure", "error", "fail", "failed"}  # as a child element or as a status
_SKIPPED = {"skipped", "notrun", "disabled", "suppressed", "ignored", "pending", "untested"}
_FLAKY = {"flakyFailure", "flakyError"}
_ID_PROPERTY = re.compile(r"(?i)(test[ _-]?)?(case[ _-]?)?(id|key)s?|test[ _-]?case")
_MESSAGE_LETTERS = 200


class Result(NamedTuple):
    """One run of one test case."""

    name: str
    classname: str
    suites: tuple[str, ...]  # the names of those around it, the outermost first
    file: str  # of the test's source, if the runner gives it
    outcome: Outcome
    message: str
    place: str
    ids: tuple[str, ...] = ()  # in a test tool, from properties such as `test_id`

    def __str__(self) -> str:
        return self.name if self.classname in self.name else f"{self.classname}.{self.name}"


def read_results(path: Path) -> list[Result]:
    """Of a file, or of every .xml file in a folder, since Maven and Gradle write one for each class."""
    if not path.is_dir():
        if (results := _read_file(path)) is None:
            raise UserError(f"{path} is not JUnit XML: it has no <testsuite>. Have the test runner write that format.")
        return results
    files = [found for file in sorted(path.rglob("*.xml")) if (found := _read_file(file)) is not None]
    if not files:
        raise UserError(f"{path} holds no JUnit XML file. Give the file or folder that the test runner wrote.")
    return [result for results in files for result in results]


def _read_file(path: Path) -> list[Result] | None:
    check_file(path)
    with reading_xml(path), path.open("rb") as file:
        # A test's captured output may be one text of more than the parser's usual 10 MB.
        root = etree.parse(file, etree.XMLParser(huge_tree=True, **TEXT_ONLY)).getroot()
    return list(_results(root, path)) if _tag(root) in ("testsuites", "testsuite") else None


def _results(root: etree._Element, path: Path) -> Iterator[Result]:
    for case in root.iter("{*}testcase"):
        suites = list(case.iterancestors("{*}testsuite"))
        files = (one.get("file") or one.get("filepath") for one in (case, *suites))
        properties = ((one.get("name", ""), one.get("value") or one.text or "") for one in case.iter("{*}property"))
        yield Result(
            case.get("name", "").strip(),
            (case.get("classname") or case.get("class") or "").strip(),
            tuple(suite.get("name", "") for suite in reversed(suites)),
            next(filter(None, files), "").replace("\\", "/"),
            *_outcome(case),
            f"{path} line {case.sourceline}",
            tuple(value for name, value in properties if _ID_PROPERTY.fullmatch(name)),
        )


def _outcome(case: etree._Element) -> tuple[Outcome, str]:
    signs = {case.get(name, "").casefold(): "" for name in ("status", "result")}
    signs |= {_tag(child): child.get("message") or child.text or "" for child in reversed(case)}
    if failures := sorted(_FAILED & signs.keys()):
        return "failed", _first_line(max((signs[sign] for sign in failures), key=bool))
    if _SKIPPED & signs.keys():
        return "skipped", _first_line(signs.get("skipped", ""))
    return "passed", "it passed only when it was run again" if _FLAKY & signs.keys() else ""


def _first_line(message: str) -> str:
    return message.strip().partition("\n")[0][:_MESSAGE_LETTERS]


def _tag(element: etree._Element) -> str:
    return str(element.tag).rpartition("}")[2]
