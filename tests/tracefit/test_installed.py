import os
import re
import subprocess
import sys

import pytest


@pytest.fixture(scope="module")
def site(root, tmp_path_factory):
    """The wheel, installed outside the checkout."""
    install = ["install", "--quiet", "--no-deps", "--no-index", "--no-build-isolation", "--target"]
    subprocess.run([sys.executable, "-m", "pip", *install, folder := tmp_path_factory.mktemp("site"), root], check=True)
    return folder


def test_the_readmes_training_example_runs_as_train_py(root, site, tiny_encoder, tmp_path):
    from transformers import AutoModelForSequenceClassification, AutoTokenizer

    (example,) = [
        code for code in re.findall(r"```python\n(.*?)```", (root / "README.md").read_text(), re.S) if "Trainer" in code
    ]
    # A folder of that name stands in for the reranker, which would take minutes.
    reranker = tmp_path / re.search(r'name = "(.*?)"', example)[1]
    AutoModelForSequenceClassification.from_pretrained(tiny_encoder, num_labels=1).save_pretrained(reranker)
    AutoTokenizer.from_pretrained(tiny_encoder).save_pretrained(reranker)
    (tmp_path / "train.py").write_text(example + "print(tracefit.__file__)\n")
    environment = {**os.environ, "PYTHONPATH": str(site)}
    printed = subprocess.check_output([sys.executable, "train.py"], cwd=tmp_path, env=environment, text=True)
    *_, f2, library = printed.splitlines()
    assert library.startswith(str(site))
    assert 0 <= float(f2) <= 1
    assert len([*tmp_path.glob("out/stage-[12]/checkpoint-*")]) == 2
    assert AutoModelForSequenceClassification.from_pretrained(tmp_path / "out").config.id2label[1] == "link"


@pytest.mark.downloads
def test_the_wheel_works_outside_the_checkout_beside_a_users_train_py(site, tmp_path):
    (work := tmp_path / "work").mkdir()
    (work / "train.py").write_text("raise SystemExit('the wrong train')")
    (work / "probe.toml").write_text(
        'datasets = ["example"]\nmodel = "tiny-random"\nfolds = 2\nmethods = [{ name = "linear-probe" }]'
    )

    def run(line):
        environment = {**os.environ, "PYTHONPATH": str(site)}
        command = [site / "bin" / "tracefit", *line.split()]
        return subprocess.check_output(command, cwd=work, env=environment, text=True)

    run("train --data example --model tiny-random --recipe linear-probe --output model")
    run("suggest example --model model --no-links --all -o links.csv")
    assert len((work / "links.csv").read_text().splitlines()) == 1 + 25 * 70
    run("init example")
    run("suggest -o ranked.csv")
    run("report -o report.html")
    assert (site / "tracefit" / "review" / "static" / "review.js").is_file()
    assert "2/2" in run("sweep run probe.toml --output sweep")
    assert str(site / "tracefit_files" / "slurm") in run("sweep submit smoke --output other --dry-run")
