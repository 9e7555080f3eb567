"""Reading large exports with `tracefit inspect`, and ReqIF beside the `reqif` package.

    python benchmarks/reading.py [--size N]

Every second requirement names the one before it as its parent. Each reader is a new process.
"""

import sys
import tempfile
from pathlib import Path
from xml.sax.saxutils import escape

import xlsxwriter
from harness import TRACEFIT, made_up_requirements, parser_for, print_table, timed

from tracedata.formats.tabular.tables import write_rows

STAMP = 'LAST-CHANGE="2020-01-01T00:00:00Z"'
ATTRIBUTES = {"ReqIF.ForeignID": "STRING", "Status": "STRING", "ReqIF.Text": "XHTML"}


def reference(outer: str, inner: str, key: str) -> str:
    return f"<{outer}><{inner}-REF>{key}</{inner}-REF></{outer}>"


def write_reqif(path: Path, rows: list[tuple[str, str, str, str]]) -> None:
    def value(name: str, text: str) -> str:
        kind = ATTRIBUTES[name]
        definition = reference("DEFINITION", f"ATTRIBUTE-DEFINITION-{kind}", name)
        if kind == "STRING":
            return f'<ATTRIBUTE-VALUE-STRING THE-VALUE="{text}">{definition}</ATTRIBUTE-VALUE-STRING>\n'
        content = f"<THE-VALUE><xhtml:div>{escape(text)}</xhtml:div></THE-VALUE>"
        return f"<ATTRIBUTE-VALUE-XHTML>{definition}{content}</ATTRIBUTE-VALUE-XHTML>\n"

    with path.open("w", encoding="utf-8") as file:
        file.write(
            '<?xml version="1.0" encoding="UTF-8"?>\n<REQ-IF xmlns="http://www.omg.org/spec/ReqIF/20110401/reqif.xsd" '
            'xmlns:xhtml="http://www.w3.org/1999/xhtml"><CORE-CONTENT><REQ-IF-CONTENT><SPEC-TYPES>'
            f'<SPEC-RELATION-TYPE IDENTIFIER="refines" LONG-NAME="refines" {STAMP}/>'
            f'<SPEC-OBJECT-TYPE IDENTIFIER="type" LONG-NAME="Requirement" {STAMP}><SPEC-ATTRIBUTES>'
        )
        for name, kind in ATTRIBUTES.items():
            tag, datatype = f"ATTRIBUTE-DEFINITION-{kind}", reference("TYPE", f"DATATYPE-DEFINITION-{kind}", kind)
            file.write(f'<{tag} IDENTIFIER="{name}" LONG-NAME="{name}" {STAMP}>{datatype}</{tag}>')
        file.write("</SPEC-ATTRIBUTES></SPEC-OBJECT-TYPE></SPEC-TYPES><SPEC-OBJECTS>")
        for row in rows:
            values, type_ = (
                "".join(map(value, ATTRIBUTES, row, strict=False)),
                reference("TYPE", "SPEC-OBJECT-TYPE", "type"),
            )
            file.write(f'<SPEC-OBJECT IDENTIFIER="_{row[0]}" {STAMP}><VALUES>{values}</VALUES>{type_}</SPEC-OBJECT>\n')
        file.write("</SPEC-OBJECTS><SPEC-RELATIONS>")
        for id_, *_, parent in (row for row in rows if row[-1]):
            ends = reference("SOURCE", "SPEC-OBJECT", f"_{id_}") + reference("TARGET", "SPEC-OBJECT", f"_{parent}")
            type_ = reference("TYPE", "SPEC-RELATION-TYPE", "refines")
            file.write(f'<SPEC-RELATION IDENTIFIER="r{id_}" {STAMP}>{ends}{type_}</SPEC-RELATION>\n')
        file.write(f'</SPEC-RELATIONS><SPECIFICATIONS><SPECIFICATION IDENTIFIER="all" {STAMP}><CHILDREN>')
        for id_, *_ in rows:
            entry = reference("OBJECT", "SPEC-OBJECT", f"_{id_}")
            file.write(f'<SPEC-HIERARCHY IDENTIFIER="h{id_}" {STAMP}>{entry}</SPEC-HIERARCHY>\n')
        file.write("</CHILDREN></SPECIFICATION></SPECIFICATIONS></REQ-IF-CONTENT></CORE-CONTENT></REQ-IF>")


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--size", type=int, default=100_000)
    texts, header = made_up_requirements(parser.parse_args().size), ("ID", "Status", "Text", "Parent")
    rows = [(f"R-{at}", "Approved", text, f"R-{at - 1}" * (at % 2)) for at, text in enumerate(texts)]
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder) / f"export.{suffix}" for suffix in ("csv", "xlsx", "reqif")]
        write_rows(paths[0], header, rows)
        with xlsxwriter.Workbook(paths[1]) as book:
            sheet = book.add_worksheet()
            for at, row in enumerate([header, *rows]):
                sheet.write_row(at, 0, row)
        write_reqif(paths[2], rows)
        runs = [("tracefit", path, [*TRACEFIT, "inspect", path]) for path in paths]
        code = "import sys; from reqif.parser import ReqIFParser; ReqIFParser.parse(sys.argv[1])"
        runs.append(("`reqif` package", paths[2], [sys.executable, "-c", code, paths[2]]))
        results = [(name, path, *timed(command)) for name, path, command in runs]
        table = [
            (name, f"{path.suffix}, {path.stat().st_size / 1e6:.0f} MB", f"{seconds:.1f} s", f"{peak:.1f} GB")
            for name, path, seconds, peak in results
        ]
    print_table(("reader", "file", "time", "peak memory"), table)
    print(f"ReqIF: {results[3][2] / results[2][2]:.1f}×")


if __name__ == "__main__":
    main()
