from itertools import count
from textwrap import dedent
from typing import NamedTuple

import pytest

from tracedata.formats.settings import Reading
from tracedata.workspace.levels import Workspace
from tracedata.workspace.lookup import open_workspace

REQUIREMENTS = {
    "REQ-1": "The pump shall stop when the tank is full to the brim.",
    "REQ-2": "The alarm shall sound.",
    "dsn~stop~1": "Stop the motor.",
    "Pump.Stop": "Stop the pump.",
    "SRS_PUMP_01_001": "pump_stop shall close the inlet valve and return zero.",
}


class Read(NamedTuple):
    workspace: Workspace

    @property
    def items(self):
        return [item for level in self.workspace.levels[1:] for item in level.requirements.items]

    @property
    def by_id(self):
        return {item.id: item for item in self.items}

    @property
    def names(self):
        """Of the code, then of the tests."""
        return tuple(
            [item.id.partition("::")[2] for item in self.items if item.code.is_test == is_test]
            for is_test in (False, True)
        )

    @property
    def links(self):
        return {
            (pair.sides[0].ids[source], pair.sides[1].ids[target])
            for pair in self.workspace.level_pairs
            for source, target in pair.imported
        }


@pytest.fixture
def write_code(tmp_path):
    """A new folder with spec.csv and code/ for each call."""
    numbers = count()

    def write(files):
        folder = tmp_path / str(next(numbers))
        rows = "".join(f"{id_},{text}\n" for id_, text in REQUIREMENTS.items())
        for name, content in {"../spec.csv": f"id,text\n{rows}", **files}.items():
            (folder / "code" / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / "code" / name).write_bytes(dedent(content).encode() if isinstance(content, str) else content)
        return folder

    return write


@pytest.fixture
def read_code(write_code):
    """Files by path, or a folder from `write_code`."""

    def run(files, **settings):
        folder = write_code(files) if isinstance(files, dict) else files
        return Read(open_workspace([str(folder / "spec.csv"), str(folder / "code")], reading=Reading(**settings)))

    return run
