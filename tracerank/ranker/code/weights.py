"""The ranker's weights for source code, as a file."""

from pathlib import Path
from typing import Literal

from pydantic import Field, FiniteFloat

from tracedata.support.errors import UserError
from tracedata.support.settings import Settings
from tracedata.support.storage import read_versioned_json

SHIPPED_FOR_CODE = Path(__file__).with_name("weights.json")


class CodeWeights(Settings):
    format: Literal[1] = 1
    targets: Literal["code"] = "code"
    encoder: str = ""
    fitted_on: dict[str, str] = Field(default_factory=dict)  # the fingerprint of each project, by name
    texts: dict[str, FiniteFloat]  # the first guess
    known: dict[str, FiniteFloat]  # corrects the second pass, which has learned from requirements


def is_for_code(path: Path) -> bool:
    return read_versioned_json(path, 2**31).get("targets") == "code"


def read_code_weights(path: Path) -> CodeWeights:
    weights = CodeWeights.checked(read_versioned_json(path, 1), path)
    shipped = weights if path == SHIPPED_FOR_CODE else read_code_weights(SHIPPED_FOR_CODE)
    if (weights.texts.keys(), weights.known.keys()) != (shipped.texts.keys(), shipped.known.keys()):
        raise UserError(f"{path} does not name the ranker's features. Make it again with `tracefit refit`.")
    return weights
