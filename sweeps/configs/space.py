"""The settings that one stage searches."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Annotated, Any, Self

from pydantic import Discriminator, Field, Tag, model_validator

from tracedata.support.settings import Settings

type Scalar = bool | int | float | str
type Point = dict[str, Any]


class Range(Settings):
    low: int | float
    high: int | float
    log: bool = False

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if self.low >= self.high or (self.log and self.low <= 0):
            raise ValueError("low must be below high, and above 0 on a log scale")
        return self

    @property
    def is_whole(self) -> bool:
        return isinstance(self.low, int) and isinstance(self.high, int)


type Dimension = Annotated[
    Annotated[Range, Tag("range")]
    | Annotated[list[Scalar], Field(min_length=1), Tag("list")]
    | Annotated[Scalar, Tag("value")],
    Discriminator(
        lambda value: "range" if isinstance(value, dict | Range) else "list" if isinstance(value, list) else "value"
    ),
]


@dataclass(frozen=True)
class Space:
    """Each setting is one value, a list of values or a range."""

    dimensions: Mapping[str, Dimension]

    @property
    def has_range(self) -> bool:
        return any(isinstance(dimension, Range) for dimension in self.dimensions.values())

    def values(self, name: str) -> list[Any]:
        """A setting's values; of a range, its two ends."""
        dimension = self.dimensions[name]
        if isinstance(dimension, Range):
            return [dimension.low, dimension.high]
        return list(dict.fromkeys(dimension)) if isinstance(dimension, list) else [dimension]

    def grid(self) -> list[Point]:
        return [dict(zip(self.dimensions, point, strict=True)) for point in product(*map(self.values, self.dimensions))]

    def shared_epochs(self) -> list[int]:
        """The epoch counts worth reading off one run. Where another setting is a range, no run comes up twice."""
        others = Space({name: dimension for name, dimension in self.dimensions.items() if name != "epochs"})
        if "epochs" not in self.dimensions or others.has_range:
            return []
        epochs = self.values("epochs")
        return list(range(epochs[0], epochs[1] + 1)) if self.has_range else [int(count) for count in epochs]


def spelt_settings(stages: Sequence[Point]) -> str:
    def spelt(name: str, value: Scalar) -> str:
        return f"{name} {value:g}" if isinstance(value, float) else f"{name} {value}"

    by_stage = (", ".join(spelt(*setting) for setting in point.items()) or "defaults" for point in stages)
    return "; then ".join(by_stage) or "defaults"
