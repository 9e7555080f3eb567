"""A recipe is a list of stages, as data."""

import math
import os
import re
from fractions import Fraction
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import tomli_w
from pydantic import AfterValidator, Field, field_validator, model_validator

from tracedata.support.errors import UserError
from tracedata.support.plugins import is_reference, source_digest
from tracedata.support.settings import Settings, read_toml
from tracedata.support.storage import bundled
from tracetrain.architectures import ARCHITECTURES, Architecture

_BUILT_IN = bundled("train") / "recipes"
_LAYER_RANGE = re.compile(r"(\d+)(?:\s*[-–]\s*(\d+))?")
_LAYER_SHARE = re.compile(r"(top|bottom) ([1-9]\d*/[1-9]\d*)")


def _own_code_or(*names: str) -> AfterValidator:
    def checked(name: str) -> str:
        if name in names or is_reference(name):
            return name
        raise ValueError("write " + " or ".join([*(f'"{name}"' for name in names), 'your own as "module:object"']))

    return AfterValidator(checked)


class Parts(Settings):
    """The parts of a model that train."""

    layers: str = "none"
    embeddings: bool = False
    pooler: bool = True
    classifier: bool = True
    tune: Literal["weights", "biases", "lora"] = "weights"

    @field_validator("layers")
    @classmethod
    def _known_form(cls, layers: str) -> str:
        if layers in ("all", "none") or _LAYER_RANGE.fullmatch(layers) or _LAYER_SHARE.fullmatch(layers):
            return layers
        raise ValueError('write "all", "none", "12", "9-12", "top 1/3" or "bottom 2/3"')

    @model_validator(mode="after")
    def _can_train(self) -> Self:
        if self.layers == "none" and not (self.embeddings or self.classifier):
            raise ValueError("the stage must train layers, embeddings or the classifier")
        if self.layers == "none" and self.tune != "weights":
            raise ValueError(f'tune = "{self.tune}" applies to layers; name some')
        return self

    def layer_indices(self, depth: int) -> range:
        """The trained layers, counted from 0. Top shares round up and bottom shares down, so they tile."""
        if self.layers in ("all", "none"):
            return range(depth if self.layers == "all" else 0)
        if share := _LAYER_SHARE.fullmatch(self.layers):
            size = Fraction(share[2]) * depth
            indices = range(depth - math.ceil(size), depth) if share[1] == "top" else range(math.floor(size))
        else:
            numbers = [int(number) for number in re.findall(r"\d+", self.layers)]
            indices = range(numbers[0] - 1, numbers[-1])
        if not indices or indices[0] < 0 or indices[-1] >= depth:
            raise UserError(f'layers = "{self.layers}" does not fit this model, which has layers 1-{depth}.')
        return indices


class Stage(Parts):
    lora_rank: int = Field(8, ge=1)
    head: Literal["kept", "two-layer"] = "kept"
    data: Literal["all", "own", "others"] = "all"
    equal_projects: bool = False
    loss: Annotated[str, _own_code_or("weighted", "plain", "contrastive")] = "weighted"
    focal_gamma: float = Field(0.0, ge=0)
    sampler: Literal["shuffled", "balanced", "undersampled"] = "shuffled"
    non_links_per_link: int | None = Field(None, ge=1)
    hard_negatives: float = Field(0.0, ge=0, le=1)
    optimizer: Annotated[str, _own_code_or()] | None = None
    learning_rate: float = Field(gt=0)
    epochs: int = Field(ge=1)
    batch_size: int = Field(32, ge=1)
    schedule: Literal["constant", "linear"] = "constant"
    warmup: float = Field(0.0, ge=0, lt=1)
    weight_decay: float = Field(0.0, ge=0)
    max_grad_norm: float = Field(0.0, ge=0)

    @model_validator(mode="after")
    def _settings_agree(self) -> Self:
        if self.head == "two-layer" and not (self.pooler and self.classifier):
            raise ValueError("a two-layer head needs the pooler and the classifier to train")
        if self.sampler == "balanced" and self.batch_size % 2:
            raise ValueError("a balanced batch needs an even batch_size")
        if self.sampler == "balanced" and self.loss == "weighted":
            raise ValueError('balanced batches with class weights correct the imbalance twice; set loss = "plain"')
        if self.sampler == "undersampled" and self.non_links_per_link:
            raise ValueError("undersampling keeps one non-link for each link; remove it or non_links_per_link")
        if self.focal_gamma and is_reference(self.loss):
            raise ValueError("focal_gamma is for the built-in losses; remove it")
        draws_non_links = self.sampler != "shuffled" or self.hard_negatives or self.non_links_per_link
        if self.compares_links and draws_non_links:
            raise ValueError("the contrastive loss reads only links; remove the settings that draw non-links")
        if self.compares_links and self.batch_size < 2:
            raise ValueError("the contrastive loss compares the links of a batch; raise batch_size")
        return self

    @property
    def compares_links(self) -> bool:
        """Whether a batch holds only links, and the loss needs all of it at once."""
        return self.loss == "contrastive"


class Recipe(Settings):
    format: Literal[1] = 1
    name: str
    model: str = "google-bert/bert-base-uncased"
    max_length: int = Field(128, ge=8)
    architecture: Literal["classifier", "bi-encoder", "clusters"] = "classifier"
    ranking_head: bool = False
    truncation: Literal["longer", "target"] = "longer"
    prefixes: Annotated[tuple[str, ...], Field(min_length=1, max_length=2)] | None = None
    validation: float = Field(0.0, ge=0, lt=1)
    cut: Literal["f1", "f2"] = "f1"
    clusters: int | None = Field(None, ge=1)
    trainer: Annotated[str, _own_code_or()] | None = None
    stages: tuple[Stage, ...] = Field(min_length=1)

    @model_validator(mode="after")
    def _fits_the_architecture(self) -> Self:
        self.kind.check_recipe(self)
        return self

    @property
    def kind(self) -> Architecture:
        return ARCHITECTURES[self.architecture]

    @property
    def own_code(self) -> list[str]:
        """Each `module:object` that it names."""
        names = (self.trainer, *(name for stage in self.stages for name in (stage.loss, stage.optimizer)))
        return [name for name in names if name and is_reference(name)]

    def resolved(self) -> Recipe:
        """With every default named, so that it leaves nothing to a trainer's arguments."""
        return Recipe.model_validate(self.model_dump())

    def identity(self) -> dict[str, Any]:
        """Defaults are left out, so that a new setting does not orphan stored results."""
        settings = self.model_dump(mode="json", exclude_defaults=True, exclude={"format", "name", "model"})
        code = {"code": list(map(source_digest, self.own_code))} if self.own_code else {}
        return {**settings, "max_length": self.max_length, **code}

    def to_toml(self) -> str:
        """Of each stage, only the settings that it names."""
        stages = (stage.model_dump(exclude_none=True, exclude_unset=True) for stage in self.stages)
        values = self.model_dump(exclude_none=True, exclude={"stages"})
        return "\n[[stages]]\n".join(map(tomli_w.dumps, (values, *stages)))


def built_in_recipes() -> list[str]:
    return sorted(path.stem for path in _BUILT_IN.glob("*.toml"))


def load_recipe(name: str | os.PathLike[str], **overrides: Any) -> Recipe:
    """Read a built-in recipe or a TOML file. Overrides that are None leave the recipe's value."""
    given = {key: value for key, value in overrides.items() if value is not None}
    return Recipe.checked({**read_recipe(name), **given}, os.fspath(name))


def read_recipe(name: str | os.PathLike[str]) -> dict[str, Any]:
    """The settings as they are written, not yet checked."""
    path = _BUILT_IN / f"{name}.toml" if name in built_in_recipes() else Path(name)
    if not path.is_file():
        raise UserError(f"'{name}' is not a recipe. Give a TOML file or one of {', '.join(built_in_recipes())}.")
    values = {"name": path.stem, **read_toml(path)}
    # A checkpoint may come from a stranger, and a file of theirs may lie in the working folder.
    has_weights = any(path.parent.glob("*model*.safetensors")) or any(path.parent.glob("*model*.bin"))
    if has_weights and (code := Recipe.checked(values, name).own_code):
        raise UserError(
            f"{path} is part of a checkpoint, so {code[0]} is not imported. "
            "If you trust that code, copy the recipe to another folder."
        )
    return values
