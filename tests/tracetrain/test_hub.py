"""Push and reload with the real client, against a stand-in for the hub on loopback."""

import base64
import csv
import hashlib
import json
import os
import re
import shutil
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from tracerank.encoders.tiny import find_encoder
from tracetrain.recipe import load_recipe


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

        def run(*arguments, expect=0, program=command, **changes):
            environment = {**os.environ, **settings, "HF_HOME": str(tmp_path / "hf"), **changes}
            result = subprocess.run([program, *arguments], env=environment, capture_output=True, text=True, timeout=200)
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


def test_a_second_push_leaves_nothing_of_the_first_model(hub, secret_run):
    earlier = ("rule.json", "modules.json", "1_Pooling/config.json", "vocab.txt", "model-00001-of-00002.safetensors")
    hub.repos["team/links"] = {"private": True, "files": dict.fromkeys((*earlier, "LICENSE"), b"{}")}
    hub.run("push", secret_run[1], "team/links")
    assert hub.repos["team/links"]["files"].keys() & {*earlier, "LICENSE"} == {"LICENSE"}


@pytest.mark.parametrize("exists", [True, False])
def test_a_token_that_cannot_write_is_refused_before_training(hub, secret_run, tmp_path, exists):
    if exists:
        hub.repos["team/links"] = {"private": True, "files": {}}
    train = [*secret_run[0][:-1], tmp_path / "new", "--push-to-hub", "team/links"]
    assert "may not write to team/links" in hub.run(*train, expect=2, HF_TOKEN="read-only").stderr
    assert not any(tmp_path.glob("new/*"))


PUSHING_PROGRAM = """
import sys, tracefit
from transformers import AutoModelForSequenceClassification, AutoTokenizer, TrainingArguments

base, folder = sys.argv[1:]
data = tracefit.load_dataset("example", fold="1/4")

def trainer(kind, repository, **more):
    args = TrainingArguments(folder, max_steps=2, save_steps=1, hub_model_id=repository, **more)
    model, tokenizer = AutoModelForSequenceClassification.from_pretrained(base), AutoTokenizer.from_pretrained(base)
    return kind(model, args, None, data["train"], data["test"], tokenizer, max_length=16)

trainer(tracefit.StagedTrainer, "team/automatic", push_to_hub=True).train()
asked = trainer(tracefit.WeightedLossTrainer, "team/asked")
asked.train()
asked.save_metrics("eval", metrics := asked.evaluate())
asked.push_to_hub()
try:
    trainer(tracefit.BalancedBatchTrainer, "team/open", push_to_hub=True)
except tracefit.UserError as error:
    print(f"{metrics['eval_average_precision']:.3f}", error)
"""


def test_a_trainers_push_is_as_private_as_the_commands(hub, secret_run, example, tmp_path):
    hub.repos["team/open"] = {"private": False, "files": {}}
    arguments = (secret_run[1].with_name("skunkworks-base"), tmp_path / "skunkworks-output")
    printed = hub.run("-c", PUSHING_PROGRAM, *arguments, program=sys.executable).stdout
    measured, refusal = printed.splitlines()[-1].split(maxsplit=1)
    assert "exists and is public" in refusal
    files = {"model.safetensors", "config.json", "tokenizer.json", "tokenizer_config.json", "README.md"}
    assert {name: (repo["private"], set(repo["files"])) for name, repo in hub.repos.items()} == {
        "team/open": (False, set()),
        "team/asked": (True, files),
        "team/automatic": (True, {*files, "recipe.toml"}),
    }
    assert f"| {measured} |" in hub.repos["team/asked"]["files"]["README.md"].decode()
    sent = b"".join([*hub.received, *(data for repo in hub.repos.values() for data in repo["files"].values())])
    for secret in ("skunkworks", str(tmp_path.parent), "SYS-0", *example.texts.sources, *example.texts.targets):
        assert secret.encode() not in sent


@pytest.mark.parametrize(("recipe", "snippets"), [("linear-probe", 2), ("contrastive", 1)])
def test_the_cards_snippets_give_the_scores_of_its_command(
    hub, tracefit, encoder, tmp_path, monkeypatch, capsys, recipe, snippets
):
    monkeypatch.chdir(tmp_path)
    settings = {"prefixes": ("query: ", "passage: ")} if recipe == "contrastive" else {}
    Path("recipe.toml").write_text(load_recipe(recipe, model=encoder().name, max_length=40, **settings).to_toml())
    tracefit("train", "--data", "example", "--recipe", "recipe.toml", "--output", "run")
    hub.run("push", "run", "team/links")
    for name, content in (files := hub.repos["team/links"]["files"]).items():  # where the hub name then finds them
        (path := Path("team/links", name)).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
    card, printed, names = files["README.md"].decode(), [], {}
    for code in re.findall(r"```python\n(.*?)```", card, re.S):
        capsys.readouterr()
        exec(code, names)
        printed.append([line.split(maxsplit=1) for line in capsys.readouterr().out.splitlines()])
    Path("sources.csv").write_text(f"id,text\nS,{names['source']}\n")
    Path("targets.csv").write_text("id,text\n" + "".join(f"T{at},{text}\n" for at, text in enumerate(names["targets"])))
    tracefit(*re.search(r"```sh\ntracefit (.*)", card)[1].split(), "--all")
    rows = csv.DictReader(Path("links.csv").read_text().splitlines())
    scores = {names["targets"][int(row["target_id"][1:])]: float(row["score"]) for row in rows}
    assert len(printed) == snippets
    assert [target for _, target in printed[0]] == list(scores)
    for score, target in (line for lines in printed for line in lines):
        assert float(score) == pytest.approx(scores[target], abs=6e-4)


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
