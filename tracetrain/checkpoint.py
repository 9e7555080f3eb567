"""What a checkpoint holds besides its model: the recipe, and a sentence encoder's threshold."""

from dataclasses import asdict
from pathlib import Path

from tracedata.support.settings import read_toml
from tracedata.support.storage import read_versioned_json, write_json
from tracerank.rules import LIKELIER_CLASS, Rule
from tracetrain.recipe import Recipe

RECIPE_FILE = "recipe.toml"
RULE_FILE = "rule.json"
_RULE_FORMAT = 1


def stored_recipe(folder: Path) -> Recipe | None:
    """It may come from a stranger, so it is only for reading: never train by it, or ask for its identity."""
    path = folder / RECIPE_FILE
    return Recipe.checked({"name": path.stem, **read_toml(path)}, path) if path.is_file() else None


def stored_rule(folder: Path, recipe: Recipe | None) -> Rule:
    if not (recipe and recipe.kind.fits_threshold):
        return LIKELIER_CLASS
    stored = read_versioned_json(folder / RULE_FILE, _RULE_FORMAT)
    return Rule(stored["kind"], stored["value"])


def write_rule(folder: Path, rule: Rule) -> None:
    write_json(folder / RULE_FILE, {"format": _RULE_FORMAT, **asdict(rule)})
