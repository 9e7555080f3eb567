"""Whether training in bf16 costs quality: recipes of experiments/fine-tuning.toml again, beside their fp32 results.

    python benchmarks/precision.py OUTPUT [--methods two-stage recommended]

It resumes in OUTPUT. On a CPU without bf16 instructions it emulates them: a product reads and yields bf16 numbers,
and sums in fp32. TRACEFIT_DATA must name the folder that holds the projects.
"""

from contextlib import nullcontext
from pathlib import Path

import pandas as pd
import torch
from harness import parser_for, print_table
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_map_only

from sweeps.commands import manifest_of
from sweeps.configs.config import load_config
from sweeps.execution.worker import work_on
from sweeps.plan import Sweep
from sweeps.store.folder import SweepFolder
from tracetrain.hardware import cpu_has_bf16
from tracetrain.options import Execution

HERE, METRICS = Path(__file__).parent, ("f2", "average_precision")


class EmulatedProducts(TorchDispatchMode):
    """Torch's own emulation is up to eighty times slower than fp32."""

    def __torch_dispatch__(self, operator, types, args=(), kwargs=None):
        if operator.overloadpacket.__name__ in ("mm", "bmm", "addmm") and args[-1].dtype == torch.bfloat16:
            return operator(*tree_map_only(torch.Tensor, torch.Tensor.float, args), **kwargs or {}).bfloat16()
        return operator(*args, **kwargs or {})


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("output", type=Path)
    parser.add_argument("--methods", nargs="+", default=["two-stage", "recommended"])
    options = parser.parse_args()
    config = load_config(str(HERE / "experiments" / "fine-tuning.toml"), None, None, options.methods)
    sweep = Sweep(config.model_copy(update={"execution": Execution(precision="bf16")}))
    exact = pd.read_csv(HERE / "results" / "fine-tuning" / "results.csv", index_col=["method", "dataset"])
    (folder := SweepFolder(options.output)).claim(manifest_of(sweep))
    rows = []
    for unit in sweep.units:
        with nullcontext() if cpu_has_bf16() or torch.cuda.is_available() else EmulatedProducts():
            work_on(unit, folder)
        key, mixed = (unit.method.name, unit.dataset.name), folder.record(unit.name)["metrics"]
        rows.append([*key, *(figure for name in METRICS for figure in (exact.loc[key, name], mixed[name]))])
    header = ("method", "project", "F2, fp32", "F2, bf16", "AP, fp32", "AP, bf16")
    means = pd.DataFrame(rows, columns=header).groupby("method").mean(numeric_only=True)
    print_table(header, [*rows, *([method, "mean", *figures] for method, figures in means.iterrows())])


if __name__ == "__main__":
    main()
