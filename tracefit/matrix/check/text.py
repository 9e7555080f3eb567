"""A check's result for the terminal, for a pull request and for programs."""

import json
import re
from collections.abc import Iterator
from textwrap import shorten

from tracedata.support.plural import counted
from tracefit.matrix.check.result import CheckResult
from tracefit.matrix.findings import Finding, Kind

FORMAT = 1
REMEDIES: dict[Kind, str] = {
    "unread": "Mend the file, or give the key and a reason under [settled] in tracefit.toml.",
    "renamed": "`tracefit init --accept-renames` records the new ids. `tracefit acknowledge OLD-ID` declines one.",
    "suspect": "Accept or reject each again in `tracefit review`.",
    "disputed": "The next decision in `tracefit review` settles each.",
    "contradiction": "In `tracefit review`, reject the link or withdraw the rationale.",
    "dangling": "Correct or delete the id where a file states the link. Otherwise run `tracefit acknowledge ID`.",
    "lost": "If the item is gone for good, run `tracefit acknowledge ID`.",
    "failed": "Mend the test, or what it tests.",
    "skipped": "Run the test, and give its result.",
    "not-run": "Run the test, and give its result.",
    "uncovered": "In `tracefit review`, link it or say why it needs no child.",
    "orphan": "In `tracefit review`, link it or say why it needs no parent.",
}
_UNTIL_INIT = "until you run `tracefit init`"
_CHANGE_WIDTH = 400
_MOST_LAPSES = 20
_MOST_LETTERS = 60_000  # GitHub refuses a comment of more than 65,536


def as_text(result: CheckResult) -> str:
    lines = [line for finding in result.findings for line in lines_of(finding)]
    lines += _lapses(result)
    lines += [f"For {kind}: {REMEDIES[kind]}" for kind, count in result.counts.items() if count]
    return "\n".join([*lines, *_notes(result), summary(result)])


def as_json(result: CheckResult) -> str:
    hidden = ("state", "hashes")
    rejections = dict.fromkeys((one.source, one.target) for one in result.lapses if one.action == "reject")
    content = {
        "format": FORMAT,
        "ok": result.ok,
        "counts": result.counts,
        "findings": [{k: v for k, v in one._asdict().items() if k not in hidden} for one in result.findings],
        "links": result.links,
        "in_baseline": len(result.in_baseline),
        "closed_since_baseline": result.closed_since_baseline,
        "reopened_rejections": [{"source": source, "target": target} for source, target in rejections],
        "lapses": [one._asdict() for one in result.lapses],
        "followed": result.followed,
        "unrecorded_imports": result.unrecorded_imports,
        "unwatched_links": result.unwatched_links,
        "unmatched_results": result.unmatched_results,
        "verified": result.verified,
    }
    return json.dumps(content, indent=1)


def as_markdown(result: CheckResult) -> str:
    """Users' text stands only in code blocks, where it makes no link, image or mention."""
    kinds = {kind: count for kind, count in result.counts.items() if count}
    parts = [f"## tracefit check {'passed' if result.ok else 'failed'}", summary(result)]
    parts.append("\n".join(f"- {note}" for note in _notes(result)))
    for kind, count in kinds.items():
        shown, room = [], _MOST_LETTERS // (len(kinds) + 1)
        for entry in ("\n".join(lines_of(one)) for one in result.findings if one.kind == kind):
            if (room := room - len(entry) - 1) < 0:
                break
            shown.append(entry)
        more = [f"… and {count - len(shown)} more, which `tracefit check` lists."] * (len(shown) < count)
        parts += [f"### {count} {kind}", REMEDIES[kind], _code_block([*shown, *more])]
    if result.lapses:
        parts += [f"### {len(result.lapses)} lapsed", _code_block(list(_lapses(result)))]
    return "\n\n".join(filter(None, parts)) + "\n"


def summary(result: CheckResult) -> str:
    counts = ", ".join(f"{count} {kind}" for kind, count in result.counts.items() if count)
    return f"{counted(result.links, 'link')}. Findings: {counts or 'none'}."


def lines_of(finding: Finding) -> list[str]:
    return [str(finding), *(f"{'':<10} {shorten(one, _CHANGE_WIDTH, placeholder=' …')}" for one in finding.changes)]


def _lapses(result: CheckResult) -> Iterator[str]:
    for one in result.lapses[:_MOST_LAPSES]:
        subject = " -> ".join(filter(None, (one.source, one.target)))
        yield f"{'(lapsed)':<10} " + shorten(f"{subject}: {one.detail}", _CHANGE_WIDTH, placeholder=" …")
    if len(result.lapses) > _MOST_LAPSES:
        yield f"{'(lapsed)':<10} … and {len(result.lapses) - _MOST_LAPSES} more, which --json lists."


def _notes(result: CheckResult) -> list[str]:
    counts = [
        (len(result.in_baseline), "known gap is", "known gaps are", "in the baseline."),
        (result.closed_since_baseline, "known gap is", "known gaps are", "closed. --write-baseline updates the list."),
        (len(result.lapses), "decision has", "decisions have", "lapsed, because a text changed."),
        (len(result.followed), "item", "items", "moved or got a new number. Their decisions follow them."),
        (result.unrecorded_imports, "imported link", "imported links", f"cannot turn suspect {_UNTIL_INIT}."),
        (result.unwatched_links, "link", "links", f"cannot turn suspect by an attribute {_UNTIL_INIT}."),
        (result.unmatched_results, "result is", "results are", "of no known test, and left out."),
    ]
    notes = [f"{counted(count, one, several)} {rest}" for count, one, several, rest in counts if count]
    if result.verified:
        notes.append(f"Requirements: {', '.join(f'{count} {status}' for status, count in result.verified.items())}.")
    return notes


def _code_block(lines: list[str]) -> str:
    content = "\n".join(lines)
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", content))])
    return f"{fence}text\n{content}\n{fence}"
