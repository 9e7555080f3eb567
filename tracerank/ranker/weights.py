"""The ranker's weights, as a file."""

import json
import re
from pathlib import Path
from typing import Any, Literal

from pydantic import Field

from tracedata.pairs import Texts
from tracedata.support.errors import UserError, say
from tracedata.support.settings import Settings
from tracedata.support.storage import digest, read_versioned_json, write_atomically
from tracerank.ranker.outlook import Interval
from tracerank.ranker.second_pass.network import Network

SHIPPED = Path(__file__).with_name("weights.json")
_FORMAT = 2


class Weights(Settings):
    format: Literal[2] = 2
    encoder: str = ""
    fitted_on: dict[str, str] = Field(default_factory=dict)  # the fingerprint of each project, by name
    texts: dict[str, float]  # the first guess
    shape: Network  # corrects it for the shape of the whole matrix
    known: Network  # corrects that for the known pairs
    links_left: Interval


def read_weights(path: Path) -> Weights:
    stored = read_versioned_json(path, _FORMAT)
    weights = Weights.checked(_from_format_1(stored, path) if stored["format"] == 1 else stored, path)
    if path != SHIPPED and _names(weights) != _names(read_weights(SHIPPED)):
        raise UserError(f"{path} does not name the ranker's features. Make it again with `tracefit refit`.")
    return weights


def write_weights(path: Path, weights: Settings) -> None:
    """JSON with a line for each feature."""
    text = json.dumps(weights.model_dump(), indent=1)
    write_atomically(path, re.sub(r"(?m)\[\n[^]]*\]", lambda row: json.dumps(json.loads(row[0])), text) + "\n")


def _from_format_1(stored: dict[str, Any], path: Path) -> dict[str, Any]:
    """Format 1 has a first guess, and a model of known pairs whose work the second pass now does."""
    shipped = read_weights(SHIPPED)
    say(f"{path} gives the first guess, and the shipped weights the second pass. `tracefit refit` fits both.")
    seen = stored.get("fitted_on", {})
    seen = shipped.fitted_on | seen if isinstance(seen, dict) else seen
    return stored | shipped.model_dump(exclude={"encoder", "texts"}) | {"fitted_on": seen}


def _names(weights: Weights) -> list[set[str]]:
    quantiles = weights.links_left.model_dump().values()
    return [{*weights.texts}, {*weights.shape.features}, {*weights.known.features}, *map(set, quantiles)]


def fingerprint(texts: Texts) -> str:
    """The same for any ids, order and white space."""
    return digest(sorted("".join(text.split()) for text in texts.sources + texts.targets))[:12]
