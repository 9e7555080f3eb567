import os
import subprocess
import sys
from pathlib import Path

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
    except (OSError, subprocess.CalledProcessError):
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
