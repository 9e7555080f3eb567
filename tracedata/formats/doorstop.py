"""A Doorstop tree, read from its files: running Doorstop itself would rewrite them."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

from tracedata.formats.attributes import as_text, describe
from tracedata.formats.document import Document, Item, Reference, Unread
from tracedata.formats.settings import Reading
from tracedata.support.errors import UserError
from tracedata.support.text import natural_order, read_text

SETTINGS_FILE = ".doorstop.yml"
MAX_ITEM_BYTES = 2**20
_OWN_KEYS = ("active", "header", "level", "links", "normative", "reviewed", "text")
_FRONT_MATTER = re.compile(r"---[ \t\r]*\n(.*?)\n---[ \t\r]*(?:\n|$)\s*(?:# ([^\n]*))?(.*)", re.DOTALL)


def doorstop_folders(root: Path) -> list[Path]:
    return [
        folder
        for folder in sorted(path.parent for path in root.rglob(SETTINGS_FILE))
        if not any(part.startswith(".") for part in folder.relative_to(root).parts)
        and not (folder / ".doorstop.skip").exists()
    ]


def read_doorstop(root: Path, reading: Reading) -> Document | None:
    if not (folders := doorstop_folders(root)):
        return None
    document = Document(root, fields={"id": ["file name"], "text": [], "title": ["header"], "links": ["links"]})
    for folder in folders:
        about = _load(read_text(folder / SETTINGS_FILE, MAX_ITEM_BYTES), folder / SETTINGS_FILE)
        settings = about.get("settings")
        if not isinstance(settings, dict) or not isinstance(prefix := settings.get("prefix"), str):
            raise UserError(f"{folder / SETTINGS_FILE} has no prefix under its settings. Add one.")
        document.parents[prefix] = _text(settings, "parent")
        if revision := _revision(about):
            document.revision += f"{', ' * bool(document.revision)}{prefix} {revision}"
        entries = [(path, _read_item(path, reading, document)) for path in _item_files(folder, prefix, document)]
        section = ""
        for path, values in sorted(entries, key=lambda entry: natural_order(_text(entry[1], "level"))):
            document.offered.update(values)
            name = next((name for name in reading.fields.text if name in values), "text")
            document.note_field("text", name)
            item = Item(path.stem, _text(values, name), str(path), _text(values, "header"), "", prefix, section)
            item.keys = (_without_zeros(path.stem),)
            others = {key: as_text(value) for key, value in values.items() if key not in (*_OWN_KEYS, name)}
            describe(
                item, (one for one in others.items() if one[1] not in ("null", "~") and one != ("derived", "false"))
            )
            if off := [
                flag for flag in ("active", "normative") if _text(values, flag).lower() in ("false", "no", "off")
            ]:
                item.skipped = f"is not {off[0]}"
                section = (item.title or item.text) if _text(values, "level").endswith(".0") else section
            document.items.append(item)
            document.references += [Reference(parent, item, str(path), "links") for parent in _parents(values, path)]
    # Doorstop takes REQ1 and REQ-001 for the same item.
    spelt = {item.keys[0]: item.id for item in document.items}
    document.references = [
        one._replace(upper=spelt.get(_without_zeros(str(one.upper)), one.upper)) for one in document.references
    ]
    return document


def _item_files(folder: Path, prefix: str, document: Document) -> Iterator[Path]:
    for path in sorted(folder.iterdir(), key=lambda path: natural_order(path.name)):
        if path.is_dir():
            if not path.is_symlink() and not (path / SETTINGS_FILE).exists():
                yield from _item_files(path, prefix, document)
        elif path.suffix.lower() in (".yml", ".yaml", ".md") and path.name not in (SETTINGS_FILE, "index.yml"):
            if path.stem.casefold().startswith(prefix.casefold()):
                yield path
            elif path.suffix.lower() != ".md":
                _pass_over(path, prefix, document)


def _pass_over(path: Path, prefix: str, document: Document) -> None:
    reason = f"its name does not begin with {prefix}"
    if re.fullmatch(r"[A-Za-z][\w.-]*\d", path.stem):  # as an item's name, which Doorstop would read
        document.unread.append(Unread(str(path), reason, path.stem))
    else:
        document.skipped.append(f"{path}: {reason}")


def _revision(about: Any) -> str:
    """As Doorstop prints it on a published document."""
    for key in ("attributes", "defaults", "doc"):
        about = about.get(key) if isinstance(about, dict) else None
    return _text(about, "major") + _text(about, "minor") if isinstance(about, dict) else ""


def _read_item(path: Path, reading: Reading, document: Document) -> dict[str, Any]:
    content = read_text(path, MAX_ITEM_BYTES, reading.encoding, document.assumed)
    if path.suffix.lower() != ".md":
        return _load(content, path)
    parts = _FRONT_MATTER.fullmatch(content)
    return {**_load(parts[1], path), "header": parts[2], "text": parts[3]} if parts else {"text": ""}


def _load(content: str, path: Path) -> dict[str, Any]:
    try:
        # This loader builds no objects, and leaves a level of 1.10 as typed.
        values = yaml.load(content, yaml.BaseLoader) or {}
    except (yaml.YAMLError, RecursionError) as error:
        raise UserError(f"{path} is not valid YAML, or is nested too deeply: {error}") from None
    if not isinstance(values, dict):
        raise UserError(f"{path} is not a Doorstop file: it holds no keys. Move it away.")
    return values


def _parents(values: dict[str, Any], path: Path) -> list[str]:
    links = values.get("links") or []
    links = links if isinstance(links, list) else [] if links in ("null", "~") else [links]
    parents = [id_ for link in links for id_ in (link if isinstance(link, dict) else [link])]
    if not all(isinstance(id_, str) for id_ in parents):
        raise UserError(f"{path}: its links are not a list of ids. Correct them.")
    return parents


def _text(values: dict[str, Any], name: str) -> str:
    value = values.get(name)
    return value.strip() if isinstance(value, str) and value not in ("null", "~") else ""


def _without_zeros(id_: str) -> str:
    return re.sub(r"[-_.]?0*(\d+)$", r"\1", id_[-200:]).casefold()
