"""Figures from other people's work."""

from functools import cache
from pathlib import Path

from pydantic import Field

from sweeps.protocols import ProtocolName
from tracedata.support.settings import Settings, read_toml


class PublishedFigure(Settings):
    source: str
    protocol: ProtocolName
    method: str
    model: str = ""
    oracle: bool = False  # whether its threshold or settings were tuned on the scored labels
    metrics: dict[str, dict[str, float]] = Field(min_length=1)  # by metric, then benchmark

    def on(self, benchmark: str) -> dict[str, float]:
        return {metric: values[benchmark] for metric, values in self.metrics.items() if benchmark in values}


@cache
def published_figures() -> list[PublishedFigure]:
    works = read_toml(Path(__file__).with_suffix(".toml"))["works"]
    return [
        PublishedFigure(source=work["source"], protocol=work["protocol"], **figure)
        for work in works
        for figure in work["figures"]
    ]
