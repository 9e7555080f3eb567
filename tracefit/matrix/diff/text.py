"""A comparison for the terminal and for programs."""

import json
from collections import Counter
from collections.abc import Iterator
from textwrap import shorten
from typing import Any, get_args

from tracedata.decisions.difference import as_marked_text
from tracedata.support.plural import counted
from tracefit.matrix.diff.comparison import Comparison, ItemChange, Kind
from tracefit.matrix.diff.snapshots import Link

FORMAT = 1
_TEXT_WIDTH = 160
_MARGIN = " " * 11


def as_text(comparison: Comparison) -> str:
    changes = sorted(comparison.changes, key=lambda one: get_args(Kind.__value__).index(one.kind))
    lines = [line for change in changes for line in _lines(change)]
    for word, links in (("linked", comparison.links_added), ("unlinked", comparison.links_removed)):
        lines += [f"{word:<10} {_named(link)}" for link in links]
    counts = _counts(comparison)
    counts["with other attributes"] = counts.pop("attributes")
    both = _renamed_and_reworded(comparison)
    remarks = {"renamed": f" ({both} of them reworded too)"} if both else {}
    listed = ", ".join(f"{count} {kind}{remarks.get(kind, '')}" for kind, count in counts.items())
    if comparison.links_added or comparison.links_removed:
        lines.append(f"Links: {len(comparison.links_added)} added, {len(comparison.links_removed)} removed.")
    reached = counted(_reached(comparison), "link")
    return "\n".join([*lines, f"Items: {listed}, {comparison.unchanged} unchanged. This reaches {reached}."])


def as_json(comparison: Comparison) -> str:
    changes = [
        {
            **{name: value for name, value in one._asdict().items() if name != "pieces"},
            "difference": [piece._asdict() for piece in one.pieces],
            "attributes": [attribute._asdict() for attribute in one.attributes],
            "links": [*map(_link, one.links)],
        }
        for one in comparison.changes
    ]
    content = {
        "format": FORMAT,
        "counts": {
            **_counts(comparison),
            "renamed_and_reworded": _renamed_and_reworded(comparison),
            "unchanged": comparison.unchanged,
            "links_reached": _reached(comparison),
        },
        "changes": changes,
        "links_added": [*map(_link, comparison.links_added)],
        "links_removed": [*map(_link, comparison.links_removed)],
    }
    return json.dumps(content, indent=1)


def _lines(change: ItemChange) -> Iterator[str]:
    name = f"{change.old_id} is now {change.new_id}" if change.kind == "renamed" else change.new_id or change.old_id
    yield f"{change.kind:<10} {name}" + f" in {change.level}" * bool(change.level)
    if change.kind in ("added", "removed"):
        yield _MARGIN + shorten(change.new_text or change.old_text or "", _TEXT_WIDTH, placeholder=" …")
    details = [as_marked_text(change.pieces), *map(str, change.attributes)]
    if change.comes_from:
        details.append(f"split or merged from {', '.join(change.comes_from)}")
    if change.links:
        details.append("reaches " + ", ".join(map(_named, change.links)))
    yield from (_MARGIN + " ".join(detail.split()) for detail in details if detail)


def _counts(comparison: Comparison) -> dict[str, int]:
    counts = Counter(one.kind for one in comparison.changes)
    return {kind: counts[kind] for kind in get_args(Kind.__value__)}


def _renamed_and_reworded(comparison: Comparison) -> int:
    return sum(one.kind == "renamed" and bool(one.pieces) for one in comparison.changes)


def _reached(comparison: Comparison) -> int:
    return len({link for change in comparison.changes for link in change.links})


def _named(link: Link) -> str:
    return f"{link.source} -> {link.target} ({link.status})"


def _link(link: Link) -> dict[str, Any]:
    return {"source": link.source, "target": link.target, "status": link.status}
