import os
import subprocess
import sys

import pytest


@pytest.mark.downloads
def test_the_wheel_works_outside_the_checkout_beside_a_users_train_py(root, tmp_path):
    install = ["install", "--quiet", "--no-deps", "--no-index", "--no-build-isolation", "--target", tmp_path / "site"]
    subprocess.run([sys.executable, "-m", "pip", *install, root], check=True)
    (work := tmp_path / "work").mkdir()
    (work / "train.py").write_text("raise SystemExit('the wrong train')")
    (work / "probe.toml").write_text(
        'datasets = ["example"]\nmodel = "tiny-random"\nfolds = 2\nmethods = [{ name = "linear-probe" }]'
    )

    def run(line):
        environment = {**os.environ, "PYTHONPATH": str(tmp_path / "site")}
        command = [tmp_path / "site" / "bin" / "tracefit", *line.split()]
        return subprocess.check_output(command, cwd=work, env=environment, text=True)

    run("train --data example --model tiny-random --recipe linear-probe --output model")
    run("suggest example --model model --no-links --all -o links.csv")
    assert len((work / "links.csv").read_text().splitlines()) == 1 + 25 * 70
    run("init example")
    run("suggest -o ranked.csv")
    run("report -o report.html")
    assert (tmp_path / "site" / "tracefit" / "review" / "static" / "review.js").is_file()
    assert "2/2" in run("sweep run probe.toml --output sweep")
    assert str(tmp_path / "site" / "tracefit_files" / "slurm") in run("sweep submit smoke --output other --dry-run")
