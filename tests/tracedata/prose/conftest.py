import io
import zipfile
from dataclasses import dataclass
from xml.sax.saxutils import escape

import pytest
from reportlab import platypus
from reportlab.lib.styles import ParagraphStyle

from tracedata.formats.document import Document, name_of
from tracedata.formats.registry import read_document
from tracedata.formats.settings import Reading
from tracedata.workspace.collection import is_requirement


@dataclass
class Read:
    document: Document

    @property
    def items(self):
        return {item.id: item for item in reversed(self.document.items) if is_requirement(item)}

    @property
    def texts(self):
        return {item.id: item.text for item in self.document.items if is_requirement(item)}

    @property
    def links(self):
        return {(name_of(one.upper), name_of(one.lower)) for one in self.document.references}

    @property
    def unread(self):
        return [one.content for one in self.document.unread]


@pytest.fixture(scope="session")
def read_path():
    def read(path, **options):
        document = read_document(path, Reading.of_options(**options))
        document.finish({item.id: item for item in document.items})
        return Read(document)

    return read


@pytest.fixture(scope="session")
def prose(read_path, tmp_path_factory):
    """Write a file, and read it."""
    folder = tmp_path_factory.mktemp("prose")

    def read(name, content, **options):
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_path(folder / name, **options)

    return read


class Word:
    """Wherever it takes text, it also takes XML."""

    _SPACES = (
        'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main" '
        'xmlns:m="http://schemas.openxmlformats.org/officeDocument/2006/math"'
    )

    @staticmethod
    def run(text, look=""):
        return f'<w:r><w:rPr>{look}</w:rPr><w:t xml:space="preserve">{escape(text)}</w:t></w:r>'

    def paragraph(self, *runs, style="", numbered=None):
        about = f'<w:pStyle w:val="{style}"/>' * bool(style)
        if numbered:
            about += '<w:numPr><w:numId w:val="{}"/><w:ilvl w:val="{}"/></w:numPr>'.format(*numbered)
        content = "".join(run if run.startswith(("<w:", "<m:")) else self.run(run) for run in runs)
        return f"<w:p><w:pPr>{about}</w:pPr>{content}</w:p>"

    def table(self, *rows):
        cells = ("".join(f"<w:tc>{self._blocks(cell.split(chr(10)))}</w:tc>" for cell in row) for row in rows)
        return f"<w:tbl>{''.join(f'<w:tr>{row}</w:tr>' for row in cells)}</w:tbl>"

    def _blocks(self, blocks):
        return "".join(one if one.startswith(("<w:p>", "<w:tbl>")) else self.paragraph(one) for one in blocks)

    def file(self, *blocks, lists=(), **parts):
        """Each list is the patterns of its levels, such as "%1.%2", and has its position from 1 as its number."""
        numbering = ""
        for number, patterns in enumerate(lists, start=1):
            levels = "".join(
                f'<w:lvl w:ilvl="{at}"><w:start w:val="1"/><w:lvlText w:val="{pattern}"/>'
                f'<w:numFmt w:val="{"decimal" if "%" in pattern else "bullet"}"/></w:lvl>'
                for at, pattern in enumerate(patterns)
            )
            numbering += f'<w:abstractNum w:abstractNumId="{number}">{levels}</w:abstractNum>'
            numbering += f'<w:num w:numId="{number}"><w:abstractNumId w:val="{number}"/></w:num>'
        parts = {"document": f"<w:body>{self._blocks(blocks)}</w:body>", "numbering": numbering, **parts}
        content = io.BytesIO()
        with zipfile.ZipFile(content, "w") as archive:
            for name, xml in parts.items():
                archive.writestr(f"word/{name}.xml", f"<w:{name} {self._SPACES}>{xml}</w:{name}>")
        return content.getvalue()


class Pdf:
    @staticmethod
    def paragraph(text, **look):
        bullet = look.pop("bullet", None)
        return platypus.Paragraph(text, ParagraphStyle("own", **{"spaceAfter": 6, **look}), bulletText=bullet)

    def heading(self, text):
        return self.paragraph(text, fontName="Helvetica-Bold", fontSize=14, leading=18, spaceBefore=8)

    def table(self, rows, widths, *styles, splits_rows=False):
        cells = [[self.paragraph(cell) for cell in row] for row in rows]
        return platypus.Table(
            cells, widths, style=list(styles), repeatRows=int(not splits_rows), splitInRow=int(splits_rows)
        )

    def file(self, *parts, size=(595, 842), columns=1, on_page=None, **settings):
        def furnish(canvas, document):
            canvas.drawString(50, size[1] - 30, "KS-100 Kiln specification")
            canvas.drawString(50, 25, f"This copy must not be passed on.        Page {document.page}")
            if on_page:
                on_page(canvas, document)

        width = (size[0] - 100) / columns
        frames = [platypus.Frame(50 + at * width, 50, width, size[1] - 100) for at in range(columns)]
        content = io.BytesIO()
        template = platypus.PageTemplate(frames=frames, onPage=furnish)
        document = platypus.BaseDocTemplate(content, pagesize=size, pageTemplates=[template], invariant=1, **settings)
        document.build([self.paragraph(part) if isinstance(part, str) else part for part in parts])
        return content.getvalue()


@pytest.fixture(scope="session")
def word():
    return Word()


@pytest.fixture(scope="session")
def pdf():
    return Pdf()
