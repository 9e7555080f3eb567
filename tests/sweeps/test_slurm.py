"""Against a real SLURM with two nodes, all on this machine's loopback."""

import json
import os
import shlex
import shutil
import socket
import subprocess
import sys
import time

import pytest

CONFIG = """
ClusterName=tracefit
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={ports[0]}
SlurmUser=root
AuthInfo=socket={state}/munge.socket,cred_expire=5
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
StateSaveLocation={state}
SlurmdSpoolDir={state}/spool-%n
SlurmctldPidFile={state}/slurmctld.pid
SlurmdPidFile={state}/slurmd-%n.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
JobAcctGatherType=jobacct_gather/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=sched_interval=1,batch_sched_delay=0
SlurmdParameters=config_overrides
NodeName=first NodeHostname={host} NodeAddr=127.0.0.1 Port={ports[1]} CPUs=1
NodeName=second NodeHostname={host} NodeAddr=127.0.0.1 Port={ports[2]} CPUs=1
PartitionName=main Nodes=ALL Default=YES State=UP
"""


def wait_for(condition, seconds=200):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.2)


@pytest.fixture(scope="module")
def cluster(require, loopback_only, tmp_path_factory):
    """Runs a command on the cluster's login node, which is a network namespace with only loopback."""
    tools = all(map(shutil.which, ("slurmctld", "slurmd", "sbatch", "munged", "nsenter")))
    require(tools and loopback_only and os.geteuid() == 0, "SLURM, and root to start it")
    state = tmp_path_factory.mktemp("slurm")
    (state / "slurm.conf").write_text(CONFIG.format(host=socket.gethostname(), state=state, ports=(6817, 6818, 6819)))
    (state / "munge.key").write_bytes(os.urandom(64))
    (state / "munge.key").chmod(0o600)
    (state / "hosts").write_text(f"127.0.0.1 localhost {socket.gethostname()}\n")
    munge_files = [
        f"--{name}={state}/munge.{name.removesuffix('-file')}"
        for name in ("socket", "key-file", "pid-file", "seed-file", "log-file")
    ]
    setup = f'ip link set lo up && ip addr add 127.0.0.2/8 dev lo && mount --bind {state}/hosts /etc/hosts && exec "$@"'
    daemons = [
        subprocess.Popen(["unshare", "--net", "--mount", "sh", "-c", setup, "sh", "munged", "-F", "-f", *munge_files])
    ]
    inside = ["nsenter", f"--target={daemons[0].pid}", "--net", "--mount", "env", f"SLURM_CONF={state}/slurm.conf"]

    def run(*command):
        return subprocess.run(
            [*inside, *map(str, command)], check=True, stdout=subprocess.PIPE, text=True, timeout=300
        ).stdout

    try:
        wait_for((state / "munge.socket").exists, 20)
        for command in (["slurmctld", "-D"], ["slurmd", "-D", "-N", "first"], ["slurmd", "-D", "-N", "second"]):
            daemons.append(subprocess.Popen([*inside, *command]))
        wait_for(lambda: run("sinfo", "-h", "-o", "%t %D").strip() == "idle 2", 60)
        yield run
        run("scancel", "--partition=main")
    finally:
        for daemon in reversed(daemons):
            daemon.terminate()
            daemon.wait()


def test_an_array_with_a_requeue_and_a_cancelled_task_equals_a_local_run(
    cluster, reference, write_config, command, results, scores, tmp_path
):
    folder = tmp_path / "it's a $weep"
    slurm = (
        f'[slurm]\npartition = "main"\ntime = "10:00"\nmax_array_size = 3\nsetup = "echo ready >> {tmp_path}/setup"\n'
    )
    submit = [command, "sweep", "submit", write_config(slurm), "--output", folder]
    cluster(*submit)
    jobs = cluster("squeue", "-h", "--array", "--name=tracefit-sweep", "--sort=i", "-o", "%i").split()
    assert len(jobs) == 4
    cluster("scancel", jobs[3])
    wait_for(lambda: any(folder.glob("fits/*.json")))
    cluster("scontrol", "requeue", jobs[0])
    wait_for(lambda: not cluster("squeue", "-h"))
    assert [row["status"] for row in results(folder)] == ["done"] * 3 + ["pending"]
    assert next(folder.glob("logs/*fold1*")).read_text().count("started") == 2

    again = cluster(*submit).splitlines()
    assert len(again) == 2
    assert "TRACEFIT_OFFSET=3 " in again[0]
    assert " --array=0 " in again[0]
    wait_for(lambda: not cluster("squeue", "-h"))
    assert (results(folder), scores(folder)) == (results(reference[1]), scores(reference[1]))
    assert (tmp_path / "setup").read_text().count("ready") == 4 + 1 + 2
    assert cluster(*submit) == ""


def test_the_array_script_works_with_plain_sbatch(plugin, cluster, write_config, root, tmp_path):
    config = write_config("folds = 2", '[[methods]]\nname = "overlap"', 'datasets = ["example"]\n')
    sbatch = ["env", f"TRACEFIT_PYTHON={sys.executable}", "sbatch", "--wait", f"--chdir={tmp_path}", "--array=0-1"]
    cluster(*sbatch, root / "slurm" / "sweep_array.sbatch", config, "out", "--seeds", "7")
    assert len(list(tmp_path.glob("out/folds/*seed7*"))) == 2


def test_one_fit_spans_two_nodes(cluster, root, tmp_path):
    sbatch = ["env", f"TRACEFIT_PYTHON={sys.executable}", "sbatch", "--wait", f"--chdir={tmp_path}", "--nodes=2"]
    run = "--data example --model tiny-random --max-length 16 --recipe half-frozen --fold 1/2 --output out"
    cluster(*sbatch, root / "slurm" / "multi_node_fit.sbatch", *run.split())
    record = json.loads((tmp_path / "out" / "run.json").read_text())
    assert (record["finished"], record["processes"]) == (True, 2)


def test_a_dry_run_of_more_than_a_thousand_units(plugin, write_config, tracefit, tmp_path):
    slurm = '[slurm]\naccount = "a; rm -rf b"\ngpus = 2\nconcurrency = 8\n'
    config = write_config(
        f"seeds = {list(range(260))}\n{slurm}", '[[methods]]\nname = "overlap"', 'datasets = ["example"]\n'
    )
    printed = tracefit("sweep", "submit", config, "--output", tmp_path / "out", "--dry-run").stdout
    first, second, report = map(shlex.split, printed.splitlines())
    assert {"--array=0-999%8", "TRACEFIT_OFFSET=0", "--gres=gpu:2", "--account=a; rm -rf b"} <= set(first)
    assert {"--array=0-39%8", "TRACEFIT_OFFSET=1000", "--dependency=afterany:JOB1"} <= set(second)
    assert "--dependency=afterany:JOB1:JOB2" in report
    assert "--gres=gpu:2" not in report
    assert not (tmp_path / "out").exists()
