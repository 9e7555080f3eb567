"""An equation as one line of text, so that any change to it shows."""

import re

from lxml import etree

from tracedata.formats.markup import as_script

M = "{http://schemas.openxmlformats.org/officeDocument/2006/math}"


def equation_text(element: etree._Element) -> str:
    name = element.tag.rpartition("}")[2]
    if name == "t":
        return element.text or ""
    if (
        name in ("del", "moveFrom")
        or name.endswith("Pr")
        or (name == "r" and element.find("{*}rPr/{*}strike") is not None)
    ):
        return ""
    parts = [(child.tag.rpartition("}")[2], equation_text(child)) for child in element]
    named, bases = dict(parts), [text for part, text in parts if part in ("e", "mr")]
    scripts = as_script("_", named.get("sub", "")) + as_script("^", named.get("sup", ""))
    base = named.get("e", "")

    def sign(setting: str, default: str) -> str:
        found = element.find(f"{M}{name}Pr/{M}{setting}")
        return default if found is None else found.get(f"{M}val", "")

    match name:
        case "f":
            return f"{_grouped(named.get('num', ''))}/{_grouped(named.get('den', ''))}"
        case "sSub" | "sSup" | "sSubSup":
            return base + scripts
        case "sPre":
            return scripts + base
        case "rad":
            return f"√{as_script('^', named.get('deg', ''))}({base})"
        case "d":
            return sign("begChr", "(") + sign("sepChr", "|").join(bases) + sign("endChr", ")")
        case "nary":
            return f"{sign('chr', '∫')}{scripts} {base}"
        case "func":
            return f"{named.get('fName', '')} {_grouped(base)}"
        case "limLow" | "limUpp":
            return base + as_script("_" if name == "limLow" else "^", named.get("lim", ""))
        case "acc" | "bar":
            return _grouped(base) + sign("chr", "\u0302" if name == "acc" else "\u0305")
        case "m" | "eqArr":
            return f"[{'; '.join(bases)}]"
        case "mr":
            return ", ".join(bases)
    return "".join(text for _, text in parts)


def _grouped(text: str) -> str:
    return text if re.fullmatch(r"[\w.]*|\([^()]*\)", text) else f"({text})"
