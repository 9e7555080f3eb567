"""Markers as links, and how they are kept from the scorer."""

import pytest

QUOTE = "pump_stop shall close the inlet valve\n   and return zero."
FORMS = {
    "// [impl->dsn~stop~1]": ["dsn~stop~1"],
    "// [ utest -> dsn~stop~1 ]": ["dsn~stop~1"],
    "/** @relation(REQ-1, REQ-2, scope=function) */": ["REQ-1", "REQ-2"],
    "/// @relation{REQ-1, scope=function}": ["REQ-1"],
    "// @llr REQ-1, REQ-2": ["REQ-1", "REQ-2"],
    "/* \\llr REQ-1 */": ["REQ-1"],
    "// lobster-trace: Pump.Stop": ["Pump.Stop"],
    'LOBSTER_TRACE("Pump.Stop, REQ-1");': ["Pump.Stop", "REQ-1"],
    f"/* Codes_SRS_PUMP_01_001: [ {QUOTE} ] */": ["SRS_PUMP_01_001"],
    "// Codes_SRS_PUMP_01_001: [ an older wording\n// over two lines ]": ["SRS_PUMP_01_001"],
    "// @need-ids: REQ-1, REQ-2": ["REQ-1", "REQ-2"],
    "// req-Id: REQ-1": ["REQ-1"],
    'REQUIREMENT("REQ-1");': ["REQ-1"],
    "// Implements: REQ-1": ["REQ-1"],
    "// REQ-1: The pump shall stop when the tank\n// is full to the brim.": ["REQ-1"],
    "// The pump shall stop when the tank is full to the brim.\n// (REQ-1)": ["REQ-1"],
}


def _source(above="", inside=""):
    return f"int other() {{ return 0; }}\n\n{above}\nint f() {{\n{inside}\n  return cut_power();\n}}\n"


@pytest.mark.parametrize("unit", ["function", "file"])
@pytest.mark.parametrize("marker", FORMS)
def test_each_form_is_a_link_and_leaves_no_trace_in_what_is_scored(read_code, marker, unit):
    plain = read_code({"a.cpp": _source()}, unit=unit)
    for place in ("inside",) if marker.endswith(";") else ("above", "inside"):
        read = read_code({"a.cpp": _source(**{place: marker})}, unit=unit)
        assert read.links == {(id_, "a.cpp::f" if unit == "function" else "a.cpp") for id_ in FORMS[marker]}
        assert [(one.text, one.code.outline, one.code.fingerprint) for one in read.items] == [
            (one.text, one.code.outline, one.code.fingerprint) for one in plain.items
        ]


def test_a_link_has_its_file_and_line(read_code):
    (pair,) = read_code({"src/a.c": _source(inside="// REQ-2")}).workspace.level_pairs
    assert [one.place.rpartition("code/")[2] for one in pair.imported.values()] == ["src/a.c line 5"]


def test_ids_count_in_decorators_docstrings_and_the_names_of_tests(read_code):
    source = '''\
        @pytest.mark.req("REQ-1")
        def test_stops(): ...
        def test_req_2_sounds(): ...
        def test_req_22_sounds(): ...
        def test_documented():
            """Checks Pump.Stop."""
        def test_data():
            assert parse("REQ-1 [impl->dsn~stop~1]")
        '''
    read = read_code({"test_a.py": source, "A.java": "class A { @Test void testReq1Stops() {} }"})
    assert read.links == {
        ("REQ-1", "test_a.py::test_stops"),
        ("REQ-2", "test_a.py::test_req_2_sounds"),
        ("Pump.Stop", "test_a.py::test_documented"),
        ("REQ-1", "A.java::A.testReq1Stops"),
    }
    assert not any("req 1" in item.text or "REQ" in item.text for item in read.items)
    assert "req 2" not in read.by_id["test_a.py::test_req_2_sounds"].text


@pytest.mark.parametrize(
    "marker", ["[impl->dsn~gone~1]", "[impl->dsn~stop~2]", "[impl->dsn~stop~]", "REQ-9", "@llr X-1"]
)
def test_a_marker_that_names_no_requirement_dangles(read_code, marker):
    read = read_code({"a.c": _source(f"// {marker}, in UTF-8")})
    (dangling,) = read.workspace.dangling
    assert dangling.source in marker
    assert dangling.place.endswith("a.c line 3")
    assert not read.links


def test_scopes_choose_the_unit(read_code):
    source = '''\
        """@relation(REQ-1, scope=file)"""
        class Pump:
            """@relation(REQ-2, scope=class)"""
            # @relation(Pump.Stop, scope=range_start)
            def a(self): ...
            def b(self): ...
            # @relation(Pump.Stop, scope=range_end)
            def c(self): ...
        # [impl->dsn~stop~1]
        LIMIT = 3
        '''
    assert read_code({"a.py": source}).links == {
        ("REQ-1", "a.py"),
        ("REQ-2", "a.py::Pump"),
        ("Pump.Stop", "a.py::Pump.a"),
        ("Pump.Stop", "a.py::Pump.b"),
        ("dsn~stop~1", "a.py::LIMIT"),
    }


def test_lobsters_exclusion_says_that_a_function_needs_no_requirement(read_code):
    (item,) = read_code({"a.py": "def f():\n    # lobster-exclude: only for debugging\n    pass\n"}).items
    assert (item.derived, item.notes) == (True, "only for debugging")


def test_other_text_files_count_whole_if_they_hold_a_marker(read_code):
    files = {
        "a.c": _source(),
        "deploy.yml": "# [impl->dsn~stop~1]\nreplicas: 2\n",
        "start.sh": "# See REQ-1\nrun\n",
        "pump.robot": "# [stest->dsn~stop~1]\nStop\n",
        "plain.yml": "# uses utf-8\nname: REQ-2\n",
        "README.md": "REQ-2 is marked so: `[impl->dsn~stop~1]`\n",
    }
    read = read_code(files)
    assert read.links == {("dsn~stop~1", "deploy.yml"), ("REQ-1", "start.sh"), ("dsn~stop~1", "pump.robot")}
    assert {item.id: item.code.is_test for item in read.items if "::" not in item.id} == {
        "deploy.yml": False,
        "start.sh": False,
        "pump.robot": True,
    }
    assert not any("dsn" in item.text or "REQ" in item.text for item in read.items)
