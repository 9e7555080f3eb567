"""A check's result as JUnit XML, which CI servers show as tests."""

import re
from collections import Counter
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from tracefit.matrix.check.result import CheckResult
from tracefit.matrix.check.text import REMEDIES
from tracefit.matrix.findings import KINDS, KINDS_OF_RUNS, Finding, Kind

_DECLARATION = b'<?xml version="1.0" encoding="UTF-8"?>\n'
_NOT_XML = re.compile("[^\t\n\r\x20-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")


def as_junit(result: CheckResult) -> bytes:
    """A suite for each kind. A finding fails, one in the baseline is skipped, and a kind with neither passes."""
    root = Element("testsuites", name="tracefit check")
    for kind in KINDS:
        new, known = ([one for one in own if one.kind == kind] for own in (result.findings, result.in_baseline))
        if new or known or result.verified or kind not in KINDS_OF_RUNS.values():  # else no results were looked at
            root.append(_suite(kind, new, known))
    _count(root)
    indent(root)
    return _DECLARATION + _NOT_XML.sub("\ufffd", tostring(root, encoding="unicode")).encode() + b"\n"


def _suite(kind: Kind, new: list[Finding], known: list[Finding]) -> Element:
    suite, names = Element("testsuite", name=kind), Counter[str]()
    for outcome, findings in (("failure", new), ("skipped", known)):
        for finding in findings:
            name = finding.subject + f" ({finding.level})" * bool(finding.level)
            names[name] += 1  # GitLab shows only one case of each name
            name += f" #{names[name]}" * (names[name] > 1)
            case = SubElement(suite, "testcase", classname=f"tracefit.{kind}", name=name)
            message = finding.detail if outcome == "failure" else f"in the baseline: {finding.detail}"
            lines = finding.detail, finding.place, finding.source_text, finding.target_text, *finding.changes
            SubElement(case, outcome, message=message).text = "\n".join(filter(None, (*lines, REMEDIES[kind])))
    if not names:
        SubElement(suite, "testcase", classname=f"tracefit.{kind}", name="no findings")
    _count(suite)
    return suite


def _count(element: Element) -> None:
    for attribute, tag in (("tests", "testcase"), ("failures", "failure"), ("errors", "error"), ("skipped", "skipped")):
        element.set(attribute, str(sum(1 for _ in element.iter(tag))))
