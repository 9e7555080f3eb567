import pytest

from tracedata.formats.settings import Reading
from tracedata.workspace.lookup import open_workspace


@pytest.fixture
def read(tmp_path):
    """Write files, open them, and return each level's {id: text}, the links by id, and the workspace."""

    def run(*inputs, files=None, links=(), select=(), **options):
        for name, content in (files or {}).items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        paths = [str(tmp_path / name) for name in inputs]
        workspace = open_workspace(paths, [tmp_path / name for name in links], select, Reading.of_options(**options))
        levels = [dict(zip(one.requirements.ids, one.requirements.texts, strict=True)) for one in workspace.levels]
        found = {
            (level_pair.sides[0].ids[i], level_pair.sides[1].ids[j])
            for level_pair in workspace.level_pairs
            for i, j in level_pair.imported
        }
        return levels, found, workspace

    return run
