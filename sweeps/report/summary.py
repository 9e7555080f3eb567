"""What leads a report: one table and a verdict, and for each protocol the comparison across data sets."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean

from sweeps.report.results import METRIC_NAMES, Comparison, MethodResults
from sweeps.report.significance import SIGNIFICANCE, RankTest, rank_test, spelt_p
from sweeps.report.tables import NOTHING, Table, highest_cells, metric_name, paired_gains

_FEWEST_FAMILIES = 3  # for a test across them
_FEWEST_FOR_WILCOXON = 6  # with fewer, even a method that always wins has p above 0.05


@dataclass(frozen=True)
class ProtocolSummary:
    """All data sets under one protocol. A family weighs as one, since its projects are not independent."""

    protocol: str
    comparisons: list[Comparison]
    families: Mapping[str, str]  # a data set that it does not name is a family of its own
    objective: str
    folds: int

    @cached_property
    def methods(self) -> dict[str, dict[str, MethodResults]]:
        """Each method's results by data set."""
        found: dict[str, dict[str, MethodResults]] = {}
        for comparison in self.comparisons:
            for results in comparison.methods:
                found.setdefault(results.method, {})[comparison.dataset] = results
        return found

    @cached_property
    def contenders(self) -> list[str]:
        """The methods that are finished on every data set, the best first."""
        whole = [name for name, on in self.methods.items() if self.is_whole(name) and len(on) == len(self.comparisons)]
        return sorted(whole, key=lambda name: -self.mean(name, self.objective))

    @cached_property
    def ranks(self) -> RankTest | None:
        scores = {name: self.family_means(name, self.objective) for name in self.contenders}
        return rank_test(scores) if len(scores) > 1 and self.family_count >= _FEWEST_FAMILIES else None

    @property
    def family_count(self) -> int:
        return len(self._by_family(comparison.dataset for comparison in self.comparisons))

    def is_whole(self, method: str) -> bool:
        return all(results.is_whole for results in self.methods[method].values())

    def family_means(self, method: str, metric: str) -> list[float]:
        on = self.methods[method]
        return [fmean(on[dataset].mean(metric) for dataset in family) for family in self._by_family(on)]

    def mean(self, method: str, metric: str) -> float:
        return fmean(self.family_means(method, metric))

    def overall_rows(self) -> list[list[str]]:
        def cell(method: str, metric: str) -> str:
            is_partial_map = metric == "map" and self.protocol == "pairs"
            return f"{self.mean(method, metric):.3f}" if self.is_whole(method) and not is_partial_map else NOTHING

        return [
            [
                self.protocol,
                method,
                str(len(on)),
                str(len(self._by_family(on))),
                *(cell(method, m) for m in METRIC_NAMES),
            ]
            for method, on in self.methods.items()
        ]

    def by_dataset(self) -> Table:
        def cell(on: Mapping[str, MethodResults], dataset: str) -> str:
            return f"{on[dataset].mean(self.objective):.3f}" if dataset in on and on[dataset].is_whole else NOTHING

        datasets, name = [one.dataset for one in self.comparisons], metric_name(self.objective, self.protocol)
        rows = [[dataset, *(cell(on, dataset) for on in self.methods.values())] for dataset in datasets]
        marked = {at for row in range(len(rows)) for at in highest_cells(rows, [row], range(1, len(self.methods) + 1))}
        if ranks := self.ranks:
            rows.append(
                ["mean rank", *(f"{ranks.means[one]:.2f}" if one in ranks.means else NOTHING for one in self.methods)]
            )
        caption = f"{name} on each data set under the {self.protocol} protocol, with the highest in bold."
        caption += " Ranks are taken on each family's mean." * bool(ranks)
        return Table(f"{name} by data set", caption, ["data set", *self.methods], rows, marked=marked)

    def verdict(self) -> str:
        name, opening = metric_name(self.objective, self.protocol), f"Under the {self.protocol} protocol"
        if not self.contenders:
            return f"{opening}, no method has a result for every fold of every data set."
        best, *others = self.contenders
        if not others:
            return f"{opening}, {best} has {name} {self.mean(best, self.objective):.3f}."
        first, second = (self.mean(one, self.objective) for one in (best, others[0]))
        lead = f"{opening}, {best} has the highest {name}, {first:.3f}, against {second:.3f} for {others[0]}."
        return f"{lead} {self._certainty(best, others)}"

    def _certainty(self, best: str, others: list[str]) -> str:
        if ranks := self.ranks:
            test = f"{ranks.name} test over {self.family_count} families, {spelt_p(ranks.p_value, 'p ')}"
            if len(others) == 1 and self.family_count < _FEWEST_FOR_WILCOXON:
                return f"It takes {_FEWEST_FOR_WILCOXON} families to tell two methods apart ({test})."
            if ranks.p_value >= SIGNIFICANCE:
                return f"The differences are within noise ({test})."
            if alike := [one for one in others if not ranks.tells_apart(best, one)]:
                return (
                    f"The methods differ ({test}), but their mean ranks do not put it clearly above {_either(alike)}."
                )
            return f"Its lead is beyond noise ({test})."
        if self.comparisons[1:] or not self.comparisons[0].has_folds:
            return f"No test is made: that takes several folds of one data set, or {_FEWEST_FAMILIES} families."
        gains = paired_gains(self.comparisons[0], self.objective, self.folds)[: len(others)]
        test = "corrected t-test with Holm's adjustment, at the 5% level"
        if alike := [gain.worse.method for gain in gains if gain.adjusted_p >= SIGNIFICANCE]:
            return f"It cannot be told from {_either(alike)} ({test})."
        return f"Its lead is beyond noise ({test})."

    def _by_family(self, datasets: Iterable[str]) -> list[list[str]]:
        members: dict[str, list[str]] = {}
        for dataset in sorted(datasets):
            members.setdefault(self.families.get(dataset, dataset), []).append(dataset)
        return list(members.values())


def _either(names: list[str]) -> str:
    return " or ".join(filter(None, (", ".join(names[:-1]), names[-1])))


def overall_table(summaries: list[ProtocolSummary]) -> Table:
    header, rows = ["protocol", "method", "data sets", "families", *METRIC_NAMES.values()], list[list[str]]()
    marked = set[tuple[int, int]]()
    for summary in summaries:
        contending = [len(rows) + at for at, name in enumerate(summary.methods) if name in summary.contenders]
        rows += summary.overall_rows()
        marked |= highest_cells(rows, contending, [header.index(METRIC_NAMES[summary.objective])])
    caption = "Means over families, which weigh the same. The best of the methods that ran on all data sets is in bold."
    if any(summary.protocol == "pairs" for summary in summaries):
        caption += " Under the pairs protocol only a part of each source's list is ranked, so there is no MAP."
    return Table("All data sets", caption, header, rows, text_columns=2, marked=marked)
