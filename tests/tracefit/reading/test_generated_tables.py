"""In tables that are made up at random, every known id ends up as a link or in a message."""

import random
import re

import pytest

from tracedata.formats.settings import Reading
from tracedata.workspace.lookup import open_workspace

HEADINGS = ["Parent", "Satisfies", "HLR", "Source Requirement", "Old parent", "Origin", "Comment", "See also", "Links"]
PLAIN = ["{}", "{} (partial)", "{} - Log alarms", "{}: Stop, then vent", "[{}]", "refines: {}"]
UNSURE = ["see {}", "{} (deleted)", "not {}", "{}?", "was: {}", "blocks: {}", "Heat (as in {})"]
JOINTS = [", ", ";", "\n", " ", " and ", " - ", "/", " | "]


@pytest.mark.parametrize("seed", range(8))
def test_every_known_id_is_a_link_or_in_a_message(cli, seed):
    chance = random.Random(seed)
    for _ in range(25):
        spelling = chance.choice(["SYS-{}", "SYS_{:03}", "Sys.1.{}", "SYS {}"])
        unused = [spelling.format(number) for number in chance.sample(range(1, 400), 150)]
        cli.write(system=[["ID", "Text"], *([id_, f"It shall do job {at}."] for at, id_ in enumerate(unused))])
        headings, is_workbook = chance.sample(HEADINGS, chance.randint(1, 3)), chance.random() < 0.4
        rows, written, hidden = [["ID", "Text", *headings]], {}, []
        for number in range(1, chance.randint(2, 9)):
            own = chance.choice([f"SW-{number}"] * 8 + ["", "TBD", "#REF!"]) if number > 1 else "SW-1"
            rows.append([own, chance.choice([f"It shall run part {number}."] * 6 + [""] * (number > 1))])
            hidden += [number] * (is_workbook and number > 1 and chance.random() < 0.1)
            for _ in headings:
                ids = [unused.pop() for _ in range(chance.randint(0, 3))]
                cell = chance.choice(JOINTS).join(chance.choice(PLAIN * 3 + UNSURE).format(id_) for id_ in ids)
                is_struck = is_workbook and chance.random() < 0.1
                rows[-1].append((cell, {"font_strikeout": True}) if is_struck else cell)
                written |= dict.fromkeys(ids, None if is_struck or number in hidden else own)

        def hide(sheet, hidden=hidden):
            for number in hidden:
                sheet.set_row(number, options={"hidden": True})

        cli.workbook("software.xlsx", hide, S=rows) if is_workbook else cli.write(software=rows)
        files = ["system.csv", "software.xlsx" if is_workbook else "software.csv"]
        workspace = open_workspace(files, reading=Reading(fill_down=False))
        (pair,) = workspace.level_pairs
        links = {pair.sides[0].ids[upper]: pair.sides[1].ids[lower] for upper, lower in pair.imported}
        said = " ".join([*workspace.skipped, *(f"{one.reason} {one.content}" for one in workspace.unread)])
        assert links.items() <= written.items(), rows
        lost = [id_ for id_ in written if id_ not in links and not re.search(rf"{id_}(?!\d)", said)]
        assert not lost, f"{lost} in {rows[0]}, {[row for row in rows if lost[0] in str(row)]}"
