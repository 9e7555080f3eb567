"""Doorstop, sphinx-needs and StrictDoc."""

import json

import pytest

from tracedata.support.errors import UserError
from tracedata.workspace.lookup import load_project

TREE = {
    "tree/sys/.doorstop.yml": "settings: {prefix: SYS}",
    "tree/sys/SYS001.yml": "level: 1.10\ntext: Sound.",
    "tree/sys/SYS002.yml": "level: 1.9\nheader: Halting\ntext: Stop.",
    "tree/sys/SYS003.yml": "level: 1.0\nnormative: false\ntext: Pump",
    "tree/sys/sw/.doorstop.yml": "settings: {prefix: SW, parent: SYS}",
    "tree/sys/sw/SW-001.md": "---\nlinks:\n- SYS2: null\n---\n# Motor\n\nCut.\n",
    "tree/sys/sw/SW-002.yml": "active: false\ntext: Gone.",
    "tree/hw/.doorstop.yml": "settings: {prefix: HW, parent: SYS}",
    "tree/hw/HW1.yml": "text: Bell.\nlinks: [SYS001]",
}


def test_a_doorstop_tree_with_two_branches(read, tmp_path):
    levels, links, workspace = read("tree", files=TREE)
    assert list(levels[0].items()) == [("SYS002", "Stop."), ("SYS001", "Sound.")]
    assert links == {("SYS002", "SW-001"), ("SYS001", "HW1")}
    assert {level_pair.name: level_pair.upper.name for level_pair in workspace.level_pairs} == {
        "HW": "SYS",
        "SW": "SYS",
    }
    assert load_project(f"{tmp_path / 'tree'}#SW").texts.targets == ("Motor\nCut.",)
    with pytest.raises(UserError, match=r"more than two levels.*#"):
        load_project(str(tmp_path / "tree"))
    assert all((tmp_path / name).read_text() == content for name, content in TREE.items())


def test_a_doorstop_tree_without_links_still_has_its_levels(read):
    files = {name: content.replace("links", "other") for name, content in TREE.items()}
    assert {level_pair.name: level_pair.upper.name for level_pair in read("tree", files=files)[2].level_pairs} == {
        "HW": "SYS",
        "SW": "SYS",
    }


def test_needs(read):
    needs = {
        "R1": {"id": "R1", "type": "req", "title": "Stop.", "content": "", "links_back": ["S1"]},
        "S1": {"id": "S1", "type": "spec", "description": "Cut.", "links": ["R1.part[version==1]", "R9"]},
    }
    content = json.dumps({"current_version": "2", "versions": {"1": {"needs": {}}, "2": {"needs": needs}}})
    levels, links, workspace = read("needs.json", files={"needs.json": content}, select=["req", "spec"])
    assert (levels, links, len(workspace.dangling)) == ([{"R1": "Stop."}, {"S1": "Cut."}], {("R1", "S1")}, 1)


def test_strictdoc(read):
    relations = [{"TYPE": "Parent", "VALUE": "R1"}, {"TYPE": "File", "VALUE": "a.c"}]
    inner = [{"_NODE_TYPE": "REQUIREMENT", "UID": "S1", "STATEMENT": "Cut.\n", "RELATIONS": relations}]
    documents = [
        {"TITLE": "Low", "NODES": [{"_NODE_TYPE": "SECTION", "TITLE": "Motor", "NODES": inner}]},
        {"TITLE": "High", "NODES": [{"_NODE_TYPE": "REQUIREMENT", "UID": "R1", "STATEMENT": "Stop."}]},
    ]
    levels, links, workspace = read("index.json", files={"index.json": json.dumps({"DOCUMENTS": documents})})
    assert (levels, links) == ([{"R1": "Stop."}, {"S1": "Cut."}], {("R1", "S1")})
    assert (workspace.levels[1].requirements.sections, workspace.dangling) == (("Motor",), [])


@pytest.mark.parametrize(
    ("name", "files", "message"),
    [
        ("a.json", {"a.json": "[" * 10**5}, "nested too deeply"),
        ("a.json", {"a.json": '{"versions": {"1": {"needs": {"A": {"content": ["x"]}}}}}'}, "neither a needs.json"),
        ("a.json", {"a.json": "3"}, "neither a needs.json"),
        ("tree", {**TREE, "tree/hw/HW1.yml": "text: " + "[" * 10**4}, "nested too deeply"),
        ("tree", {**TREE, "tree/hw/HW1.yml": "- a"}, "holds no keys"),
        ("a.toml", {"a.toml": "format = 2"}, "newer tracefit"),
    ],
)
def test_damaged_files_name_their_fault(read, name, files, message):
    with pytest.raises(UserError, match=message):
        read(name, files=files)
