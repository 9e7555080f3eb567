import os
import subprocess
import sys
from pathlib import Path
from xml.sax.saxutils import quoteattr

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")

# Test workers run side by side, and tiny models gain nothing from threads.
os.environ["OMP_NUM_THREADS"] = "1"
os.environ["CUDA_VISIBLE_DEVICES"] = ""
os.environ.pop("TRACEFIT_DATA", None)

ROOT = Path(__file__).parent.parent


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    os.environ["TRACEFIT_CACHE"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="session")
def require():
    """Skip for a user who lacks something. In CI, fail."""

    def check(present, what):
        if not present:
            (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what}")

    return check


@pytest.fixture(scope="session")
def root():
    return ROOT


@pytest.fixture(scope="session")
def shared(require):
    folder = ROOT.parent / "shared"
    require((folder / "data").is_dir(), "../shared")
    return folder


@pytest.fixture(scope="session")
def command():
    return str(Path(sys.executable).with_name("tracefit"))


@pytest.fixture(scope="session")
def tracefit():
    """Run the command in this process, which has imported torch already."""
    from typer.testing import CliRunner

    from tracefit.cli import app

    def run(*arguments, expect=0):
        result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
        assert result.exit_code == expect, result.output
        return result

    return run


@pytest.fixture(scope="session")
def refused(tracefit):
    """Run a command that must end as a user's mistake does, and return its one line."""

    def run(*arguments):
        (line,) = tracefit(*arguments, expect=2).stderr.splitlines()
        return line

    return run


@pytest.fixture(scope="session")
def loopback_only():
    """A command prefix. Torch's rendezvous listens on every interface, so it gets a network with only loopback."""
    script = 'ip link set lo up && ip addr add 127.0.0.2/8 dev lo && exec "$@"'
    prefix = ["unshare", "--map-root-user", "--net", "sh", "-c", script, "sh"]
    try:
        subprocess.run([*prefix, "true"], check=True, capture_output=True)
    except OSError, subprocess.CalledProcessError:
        return []
    return prefix


@pytest.fixture
def write_project(tmp_path):
    def write(name="project", **files):
        defaults = {
            "sources": "id,text\nS1,The pump shall stop.\nS2,The alarm shall sound.\n",
            "targets": "id,text\nT1,Cut the motor.\nT2,Ring the bell.\nT3,Log the time.\n",
            "links": "source_id,target_id\nS1,T1\nS2,T2\n",
        }
        (folder := tmp_path / name).mkdir(exist_ok=True)
        for stem, content in {**defaults, **files}.items():
            if content is not None:
                (folder / f"{stem}.csv").write_bytes(content.encode() if isinstance(content, str) else content)
        return folder

    return write


@pytest.fixture(scope="session")
def tiny_encoder(private_cache):
    from tracerank.encoders.tiny import find_encoder

    return str(find_encoder("tiny-random").folder)


@pytest.fixture(scope="session")
def reqif_text():
    """A ReqIF file from {specification: [(identifier, type, {attribute: value})]} and (source, target, type)."""
    stamp = 'LAST-CHANGE="2020-01-01T00:00:00Z"'

    def tag(name, *content, key=None, title=None):
        about = f' IDENTIFIER="{key}" {stamp}' * bool(key) + f" LONG-NAME={quoteattr(title or '')}" * bool(title)
        return f"<{name}{about}>{''.join(content)}</{name}>\n"

    def ref(outer, inner, key):
        return tag(outer, f"<{inner}-REF>{key}</{inner}-REF>")

    def write(specifications, relations=()):
        objects = [one for listed in specifications.values() for one in listed]
        types = list(dict.fromkeys(type_ for _, type_, _ in objects))
        names = list(dict.fromkeys(name for *_, values in objects for name in values))
        kinds = list(dict.fromkeys(kind for *_, kind in relations))
        xhtml = "ATTRIBUTE-DEFINITION-XHTML"

        def definitions(at):
            datatype = ref("TYPE", "DATATYPE-DEFINITION-XHTML", "d")
            return (tag(xhtml, datatype, key=f"a{at}-{n}", title=name) for n, name in enumerate(names))

        def object_(key, type_, values):
            at = types.index(type_)
            written = (
                tag(
                    "ATTRIBUTE-VALUE-XHTML",
                    ref("DEFINITION", xhtml, f"a{at}-{names.index(name)}"),
                    f'<THE-VALUE><div xmlns="http://www.w3.org/1999/xhtml">{value}</div></THE-VALUE>',
                )
                for name, value in values.items()
            )
            return tag("SPEC-OBJECT", tag("VALUES", *written), ref("TYPE", "SPEC-OBJECT-TYPE", f"t{at}"), key=key)

        def relation(at, source, target, kind):
            ends = ref("SOURCE", "SPEC-OBJECT", source), ref("TARGET", "SPEC-OBJECT", target)
            return tag("SPEC-RELATION", *ends, ref("TYPE", "SPEC-RELATION-TYPE", f"k{kinds.index(kind)}"), key=f"r{at}")

        def specification(at, name):
            keys = [key for key, *_ in specifications[name]]
            entries = (tag("SPEC-HIERARCHY", ref("OBJECT", "SPEC-OBJECT", key), key=f"h{key}") for key in keys)
            type_ = ref("TYPE", "SPECIFICATION-TYPE", "st")
            return tag("SPECIFICATION", type_, tag("CHILDREN", *entries), key=f"s{at}", title=name)

        content = (
            tag("DATATYPES", tag("DATATYPE-DEFINITION-XHTML", key="d")),
            tag(
                "SPEC-TYPES",
                *(
                    tag("SPEC-OBJECT-TYPE", tag("SPEC-ATTRIBUTES", *definitions(at)), key=f"t{at}", title=type_)
                    for at, type_ in enumerate(types)
                ),
                *(tag("SPEC-RELATION-TYPE", key=f"k{at}", title=kind) for at, kind in enumerate(kinds)),
                tag("SPECIFICATION-TYPE", key="st"),
            ),
            tag("SPEC-OBJECTS", *(object_(*one) for one in objects)),
            tag("SPEC-RELATIONS", *(relation(at, *one) for at, one in enumerate(relations))) * bool(relations),
            tag("SPECIFICATIONS", *(specification(*one) for one in enumerate(specifications))),
        )
        about = {"CREATION-TIME": stamp[13:-1], "REQ-IF-TOOL-ID": "t", "REQ-IF-VERSION": "1.0", "SOURCE-TOOL-ID": "t"}
        header = "".join(tag(name, value) for name, value in {**about, "TITLE": "t"}.items())
        return (
            '<?xml version="1.0" encoding="UTF-8"?>\n<REQ-IF xmlns="http://www.omg.org/spec/ReqIF/20110401/reqif.xsd">'
            f'<THE-HEADER><REQ-IF-HEADER IDENTIFIER="h">{header}</REQ-IF-HEADER></THE-HEADER><!-- kept -->'
            f"<CORE-CONTENT>{tag('REQ-IF-CONTENT', *content)}</CORE-CONTENT></REQ-IF>"
        )

    return write
