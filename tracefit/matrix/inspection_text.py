"""What `inspect` prints without --json."""

from collections.abc import Iterator
from typing import Any

from tracedata.formats.document import Unread
from tracedata.workspace.selection import GROUPINGS
from tracefit.matrix.inspection import COUNTS

_MOST_CHOICES = 30


def as_text(found: dict[str, Any]) -> str:
    lines = []
    for path, fields in found["fields"].items():
        revision = {"revision": [found["revisions"][path]]} if path in found["revisions"] else {}
        lines.append(path)
        for role, names in (fields | revision).items():
            lines += [f"  {role:<8} {one}" for one in (names if role == "rule" else [", ".join(names)])]
    sections = {
        "Links": [_between(one["links"], *one["levels"]) for one in found["links_between"]],
        "Assumed": found["assumed"],
        "Unread, each after the key that settles it": [
            _unread(one) for one in found["unread"] if one["settled"] is None
        ],
        "Settled": [f"{_unread(one)} ({one['settled']})" for one in found["unread"] if one["settled"] is not None],
        "Unresolved links": [f"{one['place']}: {one['target']} to {one['source']}" for one in found["unresolved"]],
        "Skipped": found["skipped_rows"],
        "Choices for --select": list(_choices(found)),
        "Items": [line for item in found.get("items", ()) for line in _item(item)],
    }
    lines += ["", *_table(found)]
    for title, entries in sections.items():
        lines += ["", title, *(f"  {entry}" for entry in entries)] if entries else []
    return "\n".join(lines)


def _table(found: dict[str, Any]) -> Iterator[str]:
    rows = {**{name: counts for name, counts in found["levels"].items() if counts["requirements"]}, "in all": found}
    width = max(map(len, [*rows, "level"]))
    yield f"{'level':<{width}}  " + "  ".join(count.replace("_", " ") for count in COUNTS)
    for name, counts in rows.items():
        yield f"{name:<{width}}  " + "  ".join(f"{counts[count]:>{len(count)}}" for count in COUNTS)


def _between(count: int, upper: str, lower: str) -> str:
    return f"{count} within {upper}" if upper == lower else f"{count} between {upper} and {lower}"


def _unread(entry: dict[str, Any]) -> str:
    return f"{entry['key']}  {Unread(*(entry[name] for name in Unread._fields))}"


def _choices(found: dict[str, Any]) -> Iterator[str]:
    for grouping in GROUPINGS:
        groups = {name: one["requirements"] for name, one in found[f"by_{grouping}"].items() if one["requirements"]}
        if 1 < len(groups) <= _MOST_CHOICES:
            yield from (f"{grouping}:{name} ({count})" for name, count in groups.items())


def _item(item: dict[str, Any]) -> Iterator[str]:
    yield f"{item['id']}{' (generated)' * item['id_is_generated']}  [{item['level']}]  {item['place']}"
    named = {"title": item["title"], **item["attributes"], "notes": item["notes"]}
    yield from (f"    {line}" for line in item["text"].splitlines())
    yield from (f"    | {name}: {' '.join(value.split())}" for name, value in named.items() if value)
