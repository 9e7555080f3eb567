import shutil
import threading
from dataclasses import replace
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tracedata.benchmarks.registry import benchmarks, checksum
from tracedata.support.errors import UserError
from tracedata.workspace.lookup import load_project


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    """A loopback server in place of the upstream host. Yields its root and the paths asked for."""
    requests = []

    class Handler(SimpleHTTPRequestHandler):
        def log_request(self, *_):
            requests.append(self.path)

    (root := tmp_path / "upstream").mkdir()
    ThreadingHTTPServer.request_queue_size = 64
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=root)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("TRACEFIT_MIRROR", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("TRACEFIT_CACHE", str(tmp_path / "cache"))
        yield root, requests
        server.shutdown()


@pytest.fixture
def own_benchmark(mirror, write_project):
    folder = write_project(
        sources="1.1 Stop the pump.,Stop the pump.\n", targets='"R(1) Cut it, now."\n', links="1.1,R (1)\n"
    )
    shutil.copytree(folder, mirror[0] / "own")
    files = {path.name: path.read_bytes() for path in folder.iterdir()}
    names = {side: f"{side}.csv" for side in ("sources", "targets", "links")}
    return replace(benchmarks()["infusionpump"], upstream="own", files=list(files), sha256=checksum(files), **names)


@pytest.mark.parametrize("name", benchmarks())
def test_each_download_equals_its_clean_copy(name, mirror, shared):
    shutil.copytree(shared / "native" / name, mirror[0] / benchmarks()[name].upstream, copy_function=shutil.copyfile)
    native, clean = load_project(name), load_project(str(shared / "data" / name))
    for ours, theirs in ((native.sources, clean.sources), (native.targets, clean.targets)):
        assert ours.ids == theirs.ids
        assert [text.split() for text in ours.texts] == [text.split() for text in theirs.texts]
    assert native.known.links.tolist() == clean.known.links.tolist()
    assert native.complete
    assert not clean.complete


def test_a_download_is_cached_and_a_damaged_cache_is_fetched_again(own_benchmark, mirror, tmp_path):
    (level_pair,) = own_benchmark.load().level_pairs
    assert (level_pair.sides[1].texts, list(level_pair.imported)) == (("Cut it, now.",), [(0, 0)])
    own_benchmark.load()
    assert len(mirror[1]) == 3
    next((tmp_path / "cache").rglob("targets.csv")).write_text("R(1) Something else")
    assert own_benchmark.load().level_pairs[0].sides == level_pair.sides


def test_a_wrong_checksum_caches_nothing(own_benchmark, mirror, tmp_path):
    (mirror[0] / "own" / "links.csv").write_text("1.1,R(2)\n")
    with pytest.raises(UserError, match="wrong checksum"):
        own_benchmark.load()
    assert not (tmp_path / "cache").exists()


def test_a_failed_download_points_to_the_offline_way(mirror):
    with pytest.raises(UserError, match=r"404.*TRACEFIT_DATA"):
        load_project("cchit")


def test_tracefit_data_comes_first(mirror, write_project, monkeypatch):
    monkeypatch.setenv("TRACEFIT_DATA", str(write_project("gantt").parent))
    project = load_project("gantt")
    assert (project.sources.ids, project.complete, mirror[1]) == (("S1", "S2"), True, [])
