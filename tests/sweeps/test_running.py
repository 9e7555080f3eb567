"""`tracefit sweep` with real processes, and with things going wrong."""

import json
import os
import shutil
import subprocess
import time

import psutil
import pytest

EXAMPLE = 'datasets = ["example"]\n'


def overlap(name="overlap", **search):
    table = ", ".join(f"{key} = {json.dumps(value)}" for key, value in search.items())
    return f'[[methods]]\nname = "{name}"\nmethod = "overlap"\nsearch = [{{ {table} }}]\n'


def wait_for(condition, process):
    while not condition():
        assert process.poll() is None, "the sweep ended too early"
        time.sleep(0.01)


def stamps(folder):
    return {path: path.stat().st_mtime_ns for path in folder.glob("f*/[!.]*.json")}


def fits_made(folder):
    lines = [line for log in (folder / "logs").glob("*.log") for line in log.read_text().splitlines()]
    return sorted(line for line in lines if line.startswith("fit "))


def test_kills_cost_no_finished_work_and_change_no_result(reference, command, results, scores, tmp_path):
    config, unbroken = reference
    run, finished = [command, "sweep", "run", config, "--output", tmp_path], {}
    process = subprocess.Popen(run)
    for victim, fit_count in (("worker", 5), ("parent", 35)):
        wait_for(lambda count=fit_count: len(stamps(tmp_path)) >= count, process)
        workers = [child for child in psutil.Process(process.pid).children() if "spawn_main" in str(child.cmdline())]
        (workers[0] if victim == "worker" else process).kill()
        finished |= stamps(tmp_path)
    process.wait()
    while any(worker.is_running() and worker.status() != psutil.STATUS_ZOMBIE for worker in workers):
        time.sleep(0.01)
    assert len(list((tmp_path / "folds").glob("*.json"))) < 4
    subprocess.run(run, check=True)
    assert (results(tmp_path), scores(tmp_path)) == (results(unbroken), scores(unbroken))
    assert finished.items() <= stamps(tmp_path).items()
    assert len(fits_made(tmp_path)) <= len(fits_made(unbroken)) + 3  # the fits that the kills cut short
    assert not list((tmp_path / "weights").iterdir())


def test_two_invocations_and_several_workers_share_one_folder(reference, command, results, scores, tmp_path):
    config, alone = reference
    run = [command, "sweep", "run", config, "--output", tmp_path]
    processes = [subprocess.Popen(run), subprocess.Popen([*run, "--workers", "2"])]
    assert [process.wait() for process in processes] == [0, 0]
    assert (results(tmp_path), scores(tmp_path)) == (results(alone), scores(alone))
    assert fits_made(tmp_path) == fits_made(alone)


def test_a_fit_on_two_processes_matches_one_process(write_config, tracefit, command, tmp_path):
    from tracerank.encoders.tiny import find_encoder

    shutil.copytree(find_encoder("tiny-random").folder, model := tmp_path / "model")
    (model / "config.json").write_text((model / "config.json").read_text().replace('_prob": 0.1', '_prob": 0.0'))
    losses = []
    for processes in (1, 2):
        config = write_config(f"processes_per_fit = {processes}", '[[methods]]\nname = "half-frozen"')
        work = ["sweep", "work", config, "--model", model, "--unit", "0", "--output", tmp_path / "out"]
        subprocess.run([command, *work], check=True, timeout=200)
        unit = json.loads((tmp_path / "out" / "sweep.json").read_text())["units"][0]["name"]
        losses.append(json.loads((tmp_path / "out" / "folds" / f"{unit}.json").read_text())["losses"][0])
    assert len(fits_made(tmp_path / "out")) == 2
    assert losses[1] == pytest.approx(losses[0], abs=2e-4)


def test_failures_are_recorded_and_never_averaged(plugin, write_config, tracefit, results, tmp_path):
    methods = overlap("hardy", act=["exhaust", "diverge", "work"]) + overlap("buggy", act="crash")
    methods += overlap("killed", act="die") + overlap("hopeless", act=["exhaust", "diverge"])
    config, folder = write_config("folds = 2", methods, EXAMPLE), tmp_path / "out"
    summary = tracefit("sweep", "run", config, "--output", folder, expect=1).stdout
    assert [(row["status"], row["failed_trials"], bool(row["f2"])) for row in results(folder)] == (
        [("done", "2", True)] * 2 + [("failed", "", False)] * 6
    )
    assert "| buggy |  | 0/2, 2 failed | – | – |" in summary
    assert "2 out of memory, 2 diverged, 2 complete" in (folder / "report.md").read_text()
    status = tracefit("sweep", "status", config, "--output", folder).stdout.splitlines()
    assert status[-1] == "2 done, 0 running, 6 failed, 0 pending"
    for line, reason in zip(
        status[2:8:2], ("KeyError: 'a bug'", "Stopped or killed", "No trial of stage 1"), strict=True
    ):
        assert reason in line
    assert "Traceback" in next((folder / "logs").glob("buggy*")).read_text()


def test_status_shows_a_running_unit(plugin, write_config, tracefit, command, tmp_path, monkeypatch):
    (gate := tmp_path / "gate").touch()
    monkeypatch.setenv("OVERLAP_GATE", str(gate))
    arguments = [write_config("folds = 2", overlap(), EXAMPLE), "--output", tmp_path / "out"]
    process = subprocess.Popen([command, "sweep", "run", *arguments])
    wait_for(lambda: any(tmp_path.glob("waiting-*")), process)
    status = tracefit("sweep", "status", *arguments).stdout
    gate.unlink()
    assert process.wait() == 0
    assert status.endswith("0 done, 1 running, 0 failed, 1 pending\n")


def test_tpe_searches_a_range_and_prunes(plugin, write_config, tracefit, tmp_path):
    method = '[[methods]]\nname = "overlap"\nsampler = "tpe"\ntrials = 15\nprune = true\n'
    method += "search = [{ cut = { low = 0.0, high = 0.3 } }]"
    protocols = 'protocols = ["pairs", "missing-links", "new-sources"]'
    tracefit("sweep", "run", write_config(protocols, method, EXAMPLE), "--output", tmp_path / "out")
    records = [json.loads(path.read_text()) for path in (tmp_path / "out" / "folds").iterdir()]
    assert len(records) == 12
    for record in records:
        complete = [trial for trial in record["trials"] if trial["outcome"] == "complete"]
        assert len(record["trials"]) == 15 > len(complete)
        assert record["settings"] == [max(complete, key=lambda trial: sum(trial["values"]))["params"]]
        assert all(len(trial["values"]) < 3 for trial in record["trials"] if trial["outcome"] == "pruned")


@pytest.mark.parametrize(("cuts", "outcomes"), [([2, 0.2], ["collapsed", "complete"]), ([2, 3], ["complete"] * 2)])
def test_a_collapsed_trial_is_dropped_unless_all_are(plugin, write_config, tmp_path, cuts, outcomes):
    from sweeps.configs.config import load_config
    from sweeps.execution.worker import work_on
    from sweeps.plan import Sweep
    from sweeps.store.folder import SweepFolder

    config = write_config("", overlap(cut=cuts) + "drop_collapsed = true", EXAMPLE)
    work_on(unit := Sweep(load_config(str(config))).units[0], folder := SweepFolder(tmp_path))
    trials = [(trial["outcome"], len(trial["values"])) for trial in folder.record(unit.name)["trials"]]
    assert trials == [(outcome, 1 if outcome == "collapsed" else 3) for outcome in outcomes]


def test_the_journal_needs_no_symlinks(reference, tracefit, tmp_path, monkeypatch):
    def refuse(*arguments, **options):
        raise PermissionError("as on Windows")

    folder = shutil.copytree(reference[1], tmp_path / "sweep")
    journal = folder / "studies.log"
    journal.unlink()
    monkeypatch.setattr(os, "symlink", refuse)
    tracefit("sweep", "report", "--output", folder)
    assert journal.stat().st_size


def test_any_change_gives_new_units(write_config, root, tmp_path):
    from sweeps.configs.config import load_config
    from sweeps.plan import Sweep
    from tracerank.encoders.tiny import find_encoder
    from tracetrain.method import _find_encoder, _load_recipe

    data = shutil.copytree(root / "examples" / "level-crossing", tmp_path / "data")
    model = shutil.copytree(find_encoder("tiny-random").folder, tmp_path / "model")
    (recipe := tmp_path / "mine.toml").write_text("[[stages]]\nlearning_rate = 0.1\nepochs = 1\n")
    (config := tmp_path / "sweep.toml").write_text(
        'datasets = ["data"]\ncomplete = true\nmodel = "model"\nfolds = 4\nmax_length = 32\nobjective = "f2"\n'
        'methods = [{ name = "mine", method = "mine.toml", search = [{ epochs = [1, 2] }] }]\n'
    )

    def first_unit():
        _find_encoder.cache_clear(), _load_recipe.cache_clear()
        return Sweep(load_config(str(config))).units[0].name

    names = [first_unit()]
    edits = [
        (data / "targets.csv", "90 days", "91 days"),
        (data / "links.csv", "SYS-23", "SYS-25"),
        (model / "config.json", "gelu", "relu"),
        (recipe, "0.1", "0.2"),
        *((config, old, new) for old, new in (("4", "3"), ("32", "30"), ("f2", "f1"), ("[1, 2]", "[1, 3]"))),
    ]
    for path, old, new in edits:
        path.write_text(path.read_text().replace(old, new))
        names.append(first_unit())
    assert len(set(names)) == len(names)
    config.write_text('title = "New"\nseeds = [0, 1]\n' + config.read_text() + '[slurm]\npartition = "gpu"')
    assert first_unit() == names[-1]


def test_a_full_disk_gets_one_line_and_loses_nothing(plugin, write_config, command, require, tmp_path):
    namespace = ["unshare", "--map-root-user", "--mount"]
    require(shutil.which("unshare") and subprocess.run([*namespace, "true"]).returncode == 0, "a mount namespace")
    script = """
        mkdir disk && mount -t tmpfs -o size=90k tmpfs disk
        "$0" sweep run "$1" --output disk/out 2> full.txt; echo $? > code
        cp -a disk/out/folds before && mount -o remount,size=9m disk
        "$0" sweep run "$1" --output disk/out && cp -a disk/out/folds after
    """
    subprocess.run(
        [*namespace, "sh", "-c", script, command, write_config("", overlap(), EXAMPLE)], cwd=tmp_path, check=True
    )
    message = (tmp_path / "full.txt").read_text()
    assert (tmp_path / "code").read_text() == "2\n"
    assert "the disk is full" in message.splitlines()[-1]
    assert "Traceback" not in message
    before, after = (
        {path.name: path.stat().st_mtime_ns for path in (tmp_path / name).iterdir()} for name in ("before", "after")
    )
    assert 0 < len(before) < len(after) == 4
    assert before.items() <= after.items()


def test_each_worker_gets_its_own_gpus(write_config):
    from sweeps.configs.config import load_config
    from sweeps.execution.pool import worker_environments

    def devices(settings, workers):
        environments = worker_environments(load_config(str(write_config(settings))), workers, list("abcd"))
        return [environment["CUDA_VISIBLE_DEVICES"] for environment in environments]

    assert devices("", None) == list("abcd")
    assert devices("", 6) == list("abcdab")
    assert devices("processes_per_fit = 2", None) == ["a,b", "c,d"]


@pytest.mark.parametrize(
    ("settings", "methods", "options", "message"),
    [
        ("fold = 3", 'name = "standard"', (), "Did you mean 'folds'?"),
        ("folds = 50", 'name = "standard"', (), "example under pairs: 24 links cannot fill 50 folds"),
        ("", 'name = "magic"', (), "'magic' is not a method"),
        ("", 'name = "standard"', ("--methods", "other"), "has only standard"),
        ("", 'name = "standard"', ("--seeds", "1,x"), "seeds 2"),
        ("", 'name = "standard"\nsearch = [{ rate = [1, 2] }]', (), "unknown key 'rate'"),
        ("", 'name = "standard"\nsearch = [{ layers = ["1", "9"] }]', (), "has layers 1-3"),
        ("", 'name = "standard"\nsearch = [{}, {}]', (), "has 1 stage(s)"),
        ("", 'name = "standard"\nsearch = [{ epochs = { low = 1, high = 3 } }]', (), 'need sampler = "tpe"'),
        ('protocols = ["cross-project"]', 'name = "standard"', (), "shares no text with example"),
    ],
)
def test_a_bad_config_is_refused_before_anything_runs(
    write_config, refused, tmp_path, settings, methods, options, message
):
    config = write_config(settings, f"[[methods]]\n{methods}")
    assert message in refused("sweep", "run", config, *options, "--output", tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_the_smoke_config_runs_with_overrides(tracefit, results, tmp_path):
    run = tracefit(
        "sweep", "run", "smoke", "--seeds", "5", "--methods", "linear-probe,half-frozen", "--output", tmp_path
    )
    assert "8 units, 8 to do: at most 32 fits (104 without sharing)" in run.stderr
    assert "mean nothing" in run.stdout
    assert {(row["method"], row["seed"]) for row in results(tmp_path)} == {("half-frozen", "5"), ("linear-probe", "5")}
