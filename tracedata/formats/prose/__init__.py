"""Specifications as people write them. An adapter turns a file into blocks, and one set of rules reads those."""

_ENDINGS = (".docx", ".docm", ".md", ".markdown", ".rst", ".adoc", ".asciidoc", ".html", ".htm", ".xhtml", ".pdf")
READERS = dict.fromkeys((*_ENDINGS, ".txt", ".sdoc"), "prose.reader:read_prose")
TABLE_READERS = dict.fromkeys(_ENDINGS, "prose.reader:read_tables")
FOLDER_READERS = ["prose.folders:read_folder"]
