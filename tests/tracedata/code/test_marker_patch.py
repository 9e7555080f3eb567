"""Links as a patch that git applies."""

import subprocess

import pytest

from tracedata.formats.code.patch import marker_patch


@pytest.fixture
def patched(write_code, read_code):
    """The file with markers for the links. They must be read back, and must change no code."""

    def run(files, *links, **settings):
        folder = write_code(files)
        before = read_code(folder, **settings)
        requirements = {item.id: item for item in before.workspace.levels[0].requirements.items}
        imported = [one for pair in before.workspace.level_pairs for one in pair.imported.values()]
        patch = marker_patch([(requirements[id_], before.by_id[unit]) for id_, unit in links], imported, folder)
        assert not patch.left_out
        subprocess.run(["git", "apply"], input=patch.content, cwd=patch.root, check=True, capture_output=True)
        after = read_code(folder, **settings)
        assert after.links == before.links | set(links)
        assert [one.code.fingerprint for one in after.items] == [one.code.fingerprint for one in before.items]
        return (folder / "code" / links[0][1].partition("::")[0]).read_bytes()

    return run


@pytest.mark.parametrize(
    ("existing", "id_", "written"),
    [
        ("// [impl -> dsn~stop~1]", "dsn~stop~1", "// [impl -> dsn~stop~1]"),
        ("// @llr REQ-1", "REQ-2", "// @llr REQ-2"),
        ("/* Implements: REQ-1 */", "REQ-2", "/* Implements: REQ-2 */"),
        ("// req-Id: REQ-1", "REQ-2", "// req-Id: REQ-2"),
        ("/* Codes_SRS_PUMP_01_001: [ x ] */", "SRS_PUMP_01_001", "/* Codes_SRS_PUMP_01_001: [ pump_stop shall close"),
        ("", "REQ-2", "// @relation(REQ-2, scope=function)"),
        ("", "dsn~stop~1", "// [impl->dsn~stop~1]"),
    ],
)
def test_a_marker_is_in_the_style_that_the_code_uses(patched, existing, id_, written):
    files = {"a.c": f"{existing}\nint f() {{ }}\n", "b.c": "int x;\n\nint g() { }\n"}
    assert patched(files, (id_, "b.c::g")).decode().startswith(f"int x;\n\n{written}")


def test_a_test_gets_the_tests_form_of_the_codes_marker(patched):
    files = {"a.rs": "// [impl->dsn~stop~1]\nfn f() {}\n#[cfg(test)]\nmod tests {\n    #[test]\n    fn t() {}\n}\n"}
    assert b"    // [utest->dsn~stop~1]\n    #[test]" in patched(files, ("dsn~stop~1", "a.rs::tests::t"))


def test_python_gets_it_where_its_tool_looks(patched):
    lobster = "def f():\n    # lobster-trace: Pump.Stop\n    pass\ndef g():\n    pass\n"
    assert patched({"a.py": lobster}, ("REQ-1", "a.py::g")).endswith(
        b"def g():\n    # lobster-trace: REQ-1\n    pass\n"
    )
    strictdoc = 'def f():\n    """@relation(REQ-1, scope=function)"""\ndef g():\n    """Stops."""\n    pass\n'
    assert b'"""Stops.\n    @relation(REQ-2, scope=function)"""' in patched({"a.py": strictdoc}, ("REQ-2", "a.py::g"))


def test_python_with_no_marker_yet_gets_a_docstring_that_strictdoc_reads(patched):
    written = patched({"a.py": "def f():\n    pass\n"}, ("REQ-1", "a.py::f"))
    assert written == b'def f():\n    """@relation(REQ-1, scope=function)"""\n    pass\n'


def test_a_files_marker_goes_below_its_header(patched):
    written = patched({"a.py": "#!/usr/bin/python\ndef f(): ...\n"}, ("REQ-1", "a.py"), unit="file")
    assert written.startswith(b"#!/usr/bin/python\n# @relation(REQ-1, scope=file)\n")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_encoding_line_ends_and_a_missing_last_one_are_kept(patched, encoding):
    source = "// Größe der Pumpe für die Überwachung\r\n\r\n{}int f() {{ }}"
    written = patched({"my pümp.c": source.format("").encode(encoding)}, ("REQ-1", "my pümp.c::f"))
    assert written == source.format("// @relation(REQ-1, scope=function)\r\n").encode(encoding)


def test_paths_start_at_the_repository(patched, write_code, read_code):
    folder = write_code({"a.c": "int f() { }\n", "../.git/HEAD": ""})
    read = read_code(folder)
    patch = marker_patch([(read.workspace.levels[0].requirements.items[0], read.items[0])], [], folder / "elsewhere")
    assert (patch.root, patch.content.splitlines()[0]) == (folder, b"diff --git a/code/a.c b/code/a.c")
