"""Push and reload with the real client, against a stand-in for the hub on loopback."""

import base64
import hashlib
import json
import os
import re
import shutil
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tracerank.encoders.tiny import find_encoder


class Hub(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def answer(self, body=b"", status=200, **headers):
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in {"Content_Length": len(body), **headers}.items():
            self.send_header(name.replace("_", "-"), str(value))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    def handle_any(self):
        hub, path = self.server, self.path.split("?")[0]
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        hub.received.append(self.path.encode() + body)
        address = f"http://127.0.0.1:{hub.server_port}"
        writes = path == "/api/repos/create" or "/preupload/" in path or "/commit/" in path
        if writes and "read-only" in self.headers.get("Authorization", ""):
            return self.answer({"error": "Forbidden"}, 403)
        if path == "/api/repos/create":
            request = json.loads(body)
            name = f"{request['organization']}/{request['name']}"
            status = 409 if name in hub.repos else 200
            private = request.get("private") or request.get("visibility") == "private"
            hub.repos.setdefault(name, {"private": private, "files": {}})
            return self.answer({"url": f"{address}/{name}"}, status)
        if path == "/api/validate-yaml":
            return self.answer({})
        if path.startswith("/blobs/"):
            hub.blobs[path.removeprefix("/blobs/")] = body
            return self.answer()
        name, action = re.fullmatch(r"(?:/api/models)?/([\w-]+/[\w-]+)(?:\.git)?/?(.*)", path).groups()
        if name not in hub.repos:
            return self.answer(status=404, X_Error_Code="RepoNotFound")
        return self.handle_repository(name, hub.repos[name], action, body, address)

    def handle_repository(self, name, repo, action, body, address):
        files = repo["files"]
        commit = hashlib.sha1(b"".join(files.values())).hexdigest()
        if action.startswith("preupload/"):
            modes = {
                file["path"]: "lfs" if "safetensors" in file["path"] else "regular"
                for file in json.loads(body)["files"]
            }
            return self.answer(
                {"files": [{"path": path, "uploadMode": mode, "shouldIgnore": False} for path, mode in modes.items()]}
            )
        if action == "info/lfs/objects/batch":
            objects = json.loads(body)["objects"]
            return self.answer(
                {
                    "objects": [
                        {**item, "actions": {"upload": {"href": f"{address}/blobs/{item['oid']}"}}} for item in objects
                    ]
                }
            )
        if action.startswith("commit/"):
            for line in map(json.loads, body.splitlines()[1:]):
                item = line["value"]
                if line["key"] == "deletedFile":
                    del files[item["path"]]
                    continue
                files[item["path"]] = (
                    self.server.blobs[item["oid"]] if "oid" in item else base64.b64decode(item["content"])
                )
            return self.answer({"commitUrl": f"{address}/{name}/commit/{commit}", "commitOid": commit})
        if action.startswith("resolve/"):
            content = files.get(action.split("/", 2)[2])
            if content is None:
                return self.answer(status=404, X_Error_Code="EntryNotFound", X_Repo_Commit=commit)
            return self.answer(content, ETag=f'"{hashlib.sha1(content).hexdigest()}"', X_Repo_Commit=commit)
        if action.startswith("tree/"):
            return self.answer(
                [
                    {"type": "file", "path": path, "size": len(data), "oid": hashlib.sha1(data).hexdigest()}
                    for path, data in files.items()
                ]
            )
        return self.answer(
            {"id": name, "sha": commit, "private": repo["private"], "siblings": [{"rfilename": path} for path in files]}
        )

    do_GET = do_HEAD = do_POST = do_PUT = handle_any  # noqa: N815


@pytest.fixture
def hub(tmp_path, command):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.repos, server.blobs, server.received = {}, {}, []
        settings = {
            "HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}",
            "HF_TOKEN": "dummy",
            "HF_HUB_DISABLE_XET": "1",
        }

        def run(*arguments, expect=0, **changes):
            environment = {**os.environ, **settings, "HF_HOME": str(tmp_path / "hf"), **changes}
            result = subprocess.run([command, *arguments], env=environment, capture_output=True, text=True, timeout=200)
            assert result.returncode == expect, result.stderr
            return result

        server.run = run
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture(scope="module")
def secret_run(tmp_path_factory, tracefit, root):
    """A run whose base model, recipe and project all lie in a folder with a telling name."""
    folder = tmp_path_factory.mktemp("skunkworks")
    shutil.copytree(root / "examples" / "level-crossing", folder / "skunkworks-data")
    shutil.copytree(find_encoder("tiny-random").folder, base := folder / "skunkworks-base")
    for name in ("config.json", "tokenizer_config.json"):
        inherited = {"origin": str(base), "history": [{"from": r"D:\skunkworks\base"}], "data_dir": "skunkworks"}
        (base / name).write_text(json.dumps({**json.loads((base / name).read_text()), **inherited}))
    (folder / "mine.toml").write_text(
        f'model = "{base}"\nmax_length = 24\n[[stages]]\nlearning_rate = 0.01\nepochs = 1'
    )
    arguments = ["train", "--data", folder / "skunkworks-data", "--recipe", folder / "mine.toml", "--fold", "1/2"]
    tracefit(*arguments, "--output", folder / "run")
    return [*arguments, "--output", folder / "run"], folder / "run"


def test_a_push_is_private_leaks_nothing_and_reloads_by_name(hub, secret_run, tracefit, example, tmp_path):
    arguments, folder = secret_run
    (folder / "notes.txt").write_text("skunkworks")
    hub.run(*arguments, "--push-to-hub", "team/links")
    repo = hub.repos["team/links"]
    assert repo["private"]
    assert set(repo["files"]) == {
        "model.safetensors",
        "config.json",
        "tokenizer.json",
        "tokenizer_config.json",
        "recipe.toml",
        "README.md",
    }
    sent = b"".join([*repo["files"].values(), *hub.received])
    assert b"skunkworks" in (folder / "config.json").read_bytes()
    for secret in ("skunkworks", str(folder.parent.parent), "SYS-0", *example.texts.sources, *example.texts.targets):
        assert secret.encode() not in sent
    card = repo["files"]["README.md"].decode()
    assert f"| {json.loads((folder / 'metrics.json').read_text())['f2']:.3f} |" in card
    assert "learning_rate = 0.01" in card

    tracefit("suggest", "example", "--model", folder, "--all", "-o", tmp_path / "local.csv")
    hub.run("suggest", "example", "--model", "team/links", "--all", "-o", tmp_path / "fetched.csv")
    hub.received.clear()
    hub.run("suggest", "example", "--model", "team/links", "--all", "-o", tmp_path / "cached.csv")
    assert not hub.received
    assert len({(tmp_path / f"{name}.csv").read_text() for name in ("local", "fetched", "cached")}) == 1


def test_a_second_push_replaces_what_this_machine_has_fetched(hub, secret_run, tracefit, tmp_path):
    arguments, first = secret_run
    tracefit(*arguments[:-1], second := tmp_path / "second", "--seed", 1)
    for folder in (first, second):
        hub.run("push", folder, "team/links")
        hub.run("suggest", "example", "--model", "team/links", "-o", tmp_path / "fetched.csv")
    tracefit("suggest", "example", "--model", second, "-o", tmp_path / "local.csv")
    assert (tmp_path / "fetched.csv").read_text() == (tmp_path / "local.csv").read_text()


def test_pickled_weights_are_not_even_fetched(hub, tmp_path):
    hub.repos["team/old"] = {"private": False, "files": {"config.json": b"{}", "pytorch_model.bin": b"pickle"}}
    refusal = hub.run("train", "--data", "example", "--model", "team/old", "--output", tmp_path / "out", expect=2)
    assert "TRACEFIT_ALLOW_PICKLE=1" in refusal.stderr
    assert not any(b".bin" in request for request in hub.received)


def test_a_sentence_encoder_leaks_nothing_and_reloads_with_its_rule(hub, secret_run, tracefit, example, tmp_path):
    base, run = secret_run[1].with_name("skunkworks-base"), tmp_path / "run"
    tracefit("train", "--data", "example", "--recipe", "bi-encoder", "--model", base, "--output", run)
    hub.run("push", run, "team/encoder")
    sent = b"".join([*hub.repos["team/encoder"]["files"].values(), *hub.received])
    for secret in ("skunkworks", str(tmp_path.parent), *example.texts.sources, *example.texts.targets):
        assert secret.encode() not in sent
    tracefit("suggest", "example", "--model", run, "-o", tmp_path / "local.csv")
    hub.run("suggest", "example", "--model", "team/encoder", "-o", tmp_path / "fetched.csv")
    assert (tmp_path / "fetched.csv").read_text() == (tmp_path / "local.csv").read_text()


def test_an_existing_public_repository_needs_public(hub, secret_run, tmp_path):
    arguments, folder = secret_run
    hub.repos["team/open"] = {"private": False, "files": {}}
    assert "exists and is public" in hub.run("push", folder, "team/open", expect=2).stderr
    hub.run(*arguments[:-1], tmp_path / "new", "--push-to-hub", "team/open", expect=2)
    assert not (tmp_path / "new").exists()
    assert not hub.repos["team/open"]["files"]
    assert not hub.blobs
    for name in ("team/open", "team/new"):
        hub.run("push", folder, name, "--public")
        assert not hub.repos[name]["private"]
        assert "model.safetensors" in hub.repos[name]["files"]


def test_mistakes_get_one_line(hub, secret_run, tmp_path):
    assert "needs a hub token" in hub.run("push", secret_run[1], "team/links", expect=2, HF_TOKEN="").stderr
    assert "no finished training run" in hub.run("push", tmp_path, "team/links", expect=2).stderr
    unknown = hub.run("train", "--data", "example", "--model", "team/typo", "--output", tmp_path / "out", expect=2)
    assert unknown.stderr.startswith("error: Cannot get the model 'team/typo'")
    assert unknown.stderr.count("\n") == 1
    assert not hub.repos
