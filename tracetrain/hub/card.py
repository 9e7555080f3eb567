"""A checkpoint's model card. Only what `Facts` and the recipe hold can get into it."""

from dataclasses import dataclass
from pathlib import Path

from jinja2 import Template

from tracerank.rules import Rule
from tracetrain.architectures import ARCHITECTURES
from tracetrain.recipe import Recipe


@dataclass(frozen=True)
class Facts:
    base_model: str | None = None  # its name on the hub
    benchmark: str | None = None  # the public data that it trained on, if it trained on no other
    seed: int | None = None
    fold: str | None = None
    metrics: dict[str, float] | None = None


def model_card(repository: str, facts: Facts, recipe: Recipe | None, rule: Rule) -> str:
    template = Template((Path(__file__).parent / "model_card.md.jinja").read_text("utf-8"), trim_blocks=True)
    kind = recipe.kind if recipe else ARCHITECTURES["classifier"]
    return str(template.render(repository=repository, facts=facts, recipe=recipe, kind=kind, rule=rule))
