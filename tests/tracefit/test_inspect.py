import json

import pytest


@pytest.mark.parametrize(
    ("name", "level", "expected"),
    [
        ("reqif/pror_traceability.reqif", None, (16, 9, 0, 5)),
        ("reqif/doors_next_702.reqifz", None, (62, 0, 18, 31 + 11)),
        ("reqif/doors_classic_user.reqif", None, (0, 0, 0, 3)),
        ("reqif/polarion_small.reqifz", None, (1, 0, 0, 1)),
        ("reqif/enterprise_architect8.reqif", None, (3, 0, 1, 0)),
        ("reqif/reqif_studio_anonymised.reqif", None, (137, 14, 0, 0)),
        ("reqif/cdp4_multiple.reqifz", None, (3, 1, 0, 3)),
        ("reqif/capella_doors_sample3.reqif", None, (1, 0, 0, 0)),
        ("csv/jira_cfe.csv", None, (397, 0, 0, 0)),
        ("csv/jira_cfe_2020.csv", None, (383, 0, 0, 0)),
        ("csv/doors_next_oslc_query.csv", "Stakeholder Requirement", (70,)),
        ("csv/doors_next_oslc_query.csv", "System Requirement", (56,)),
        ("csv/doors_next_oslc_xhtml.csv", None, (56, 0, 18, 56)),
        ("xlsx/jira_hs_rttm.xlsx", None, (53, 0, 69)),
        ("docx/hs_requirements_to_design.docx", None, (60, 0, 0, 0)),
        ("docx/cfe_requirements.docx", "SSR", (33,)),
        ("needs/esp32_distance.needs.json", None, (281,)),
        ("needs/score_persistency.needs.json", "comp_req", (35, 0, 58)),
        ("strictdoc/zephyr.json", None, (288, 257, 0)),
        ("doorstop", None, (37, 45, 1, 18)),
    ],
)
def test_each_real_export_gives_its_right_answer(tracefit, shared, name, level, expected):
    found = json.loads(tracefit("inspect", shared / "formats" / name, "--json").stdout)
    counts = found["levels"][level] if level else found
    assert (
        tuple(counts[key] for key in ("requirements", "links", "unresolved_links", "skipped"))[: len(expected)]
        == expected
    )
    assert found["skipped"] == len(found["skipped_rows"])


@pytest.mark.parametrize(
    ("name", "levels", "sizes", "links"),
    [
        ("reqif/pror_traceability.reqif", (), (10, 6), 9),
        ("strictdoc/zephyr.json", (), (27, 261), 237),
        ("needs/esp32_distance.needs.json", ("req", "spec"), (83, 109), 163),
        ("csv/doors_next_oslc_query.csv", ("Stakeholder Requirement", "System Requirement"), (70, 56), 18),
    ],
)
def test_init_takes_both_levels_from_one_real_file(tracefit, shared, tmp_path, monkeypatch, name, levels, sizes, links):
    from tracedata.workspace.lookup import load_project

    monkeypatch.chdir(tmp_path)
    tracefit("init", shared / "formats" / name, *(f"--select={level}" for level in levels))
    project = load_project("tracefit.toml")
    assert (len(project.sources), len(project.targets), len(project.known.links)) == (*sizes, links)


def test_it_shows_fields_levels_unresolved_links_and_skipped_rows(tracefit, write_project):
    folder = write_project(sources="Key,Description\nS1,Stop.\nS2,\n")
    shown = tracefit("inspect", *(folder / f"{name}.csv" for name in ("sources", "targets", "links"))).stdout
    lines = [" ".join(line.split()) for line in shown.splitlines()]
    assert {"id Key", "text Description", "in all 4 1 1 1", "1 between sources.csv and targets.csv"} <= set(lines)
    assert f"{folder / 'links.csv'} row 3: T2 to S2" in lines
    assert f"{folder / 'sources.csv'} row 3: 'S2' has no text" in lines


def test_a_project_stands_for_its_files(tracefit, write_project, monkeypatch):
    monkeypatch.chdir(
        write_project(sources="Key,A,B\nS1,Stop the pump at once.,Die Pumpe sofort anhalten.\nS2,Ring.,Laut.\n")
    )
    expected = tracefit(
        "inspect", "sources.csv", "targets.csv", "links.csv", "--text-field=B", "--text-field=text"
    ).stdout
    assert tracefit("inspect", ".", "--text-field=B", "--text-field=text").stdout == expected
    tracefit("init", ".", "--text-field=B", "--text-field=text")
    assert {tracefit("inspect", *given).stdout for given in ([], ["."], ["tracefit.toml"])} == {expected}
