"""The ranker's weights, as a file."""

from pathlib import Path
from typing import Literal

from pydantic import Field

from tracedata.pairs import Texts
from tracedata.support.errors import UserError
from tracedata.support.settings import Settings
from tracedata.support.storage import digest, read_versioned_json

SHIPPED = Path(__file__).with_name("weights.json")


class Weights(Settings):
    format: Literal[1] = 1
    encoder: str = ""
    fitted_on: dict[str, str] = Field(default_factory=dict)  # the fingerprint of each project, by name
    texts: dict[str, float]  # for the first guess
    known: dict[str, float]  # for the features of known pairs


def read_weights(path: Path) -> Weights:
    weights = Weights.checked(read_versioned_json(path, 1), path)
    if path != SHIPPED and _names(weights) != _names(read_weights(SHIPPED)):
        raise UserError(f"{path} does not name the ranker's features. Make it again with `tracefit refit`.")
    return weights


def _names(weights: Weights) -> tuple[set[str], set[str]]:
    return set(weights.texts), set(weights.known)


def fingerprint(texts: Texts) -> str:
    """The same for any ids, order and white space."""
    return digest(sorted("".join(text.split()) for text in texts.sources + texts.targets))[:12]
