"""The methods that train nothing: `vsm`, `vsm-feedback`, `lsi` and `embedding`."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from pydantic import Field

from tracedata.pairs import Labels
from tracedata.support.settings import Settings
from tracerank.encoders.encoding import exact_vectors
from tracerank.encoders.model_files import DEFAULT_ENCODER as DEFAULT_ENCODER
from tracerank.encoders.model_files import find_sentence_encoder
from tracerank.method import Fitted, Method, Setup, Task
from tracerank.rules import BEST_FEW, RuleSearch
from tracerank.vectors import Vectors

_MOST_LSI_DIMENSIONS = 200
_VERSION = 1  # raise it when the same texts would get other scores


@dataclass(frozen=True)
class Retrieval(Method):
    """Scores a pair by the cosine of its texts' vectors."""

    key: object
    vectors: Callable[[Task], Vectors]
    reads_labels: bool = False
    encoder: str = ""

    @property
    def model_name(self) -> str:
        return self.encoder

    @property
    def rule_search(self) -> RuleSearch:
        return RuleSearch()

    def identity(self) -> object:
        return [_VERSION, self.key]

    def narrowed(self, task: Task) -> Task:
        return Task(task.texts, task.labels if self.reads_labels else Labels.none())

    def fit(self, task: Task) -> Fitted:
        return Fitted(self.vectors(task).score, BEST_FEW)


class _LsiSettings(Settings):
    dimensions: int | None = Field(None, ge=1)


def vsm(setup: Setup) -> Retrieval:
    from tracerank.lexical import terms_of

    Settings.checked(setup.settings, setup.name)
    return Retrieval("vsm", lambda task: terms_of(task.texts).tf_idf())


def vsm_with_feedback(setup: Setup) -> Retrieval:
    from tracerank.lexical import terms_of

    return replace(
        vsm(setup),
        key="feedback",
        vectors=lambda task: terms_of(task.texts).with_feedback(task.labels),
        reads_labels=True,
    )


def lsi(setup: Setup) -> Retrieval:
    from tracerank.lexical import terms_of

    dimensions = _LsiSettings.checked(setup.settings, setup.name).dimensions

    def vectors(task: Task) -> Vectors:
        # With a dimension for every text, nothing is merged and the scores are vsm's.
        half = (len(task.texts.sources) + len(task.texts.targets)) // 2
        return terms_of(task.texts).latent(dimensions or min(half, _MOST_LSI_DIMENSIONS))

    return Retrieval(["lsi", dimensions], vectors)


def embedding(setup: Setup) -> Retrieval:
    Settings.checked(setup.settings, setup.name)
    files = find_sentence_encoder(setup.model, setup.prefixes)
    return Retrieval(
        ["embedding", files.encoder_version, setup.max_length],
        lambda task: exact_vectors(files, setup.max_length, task.texts),
        encoder=files.name,
    )
