"""The default ranker, as the commands use it."""

from collections.abc import Sequence
from pathlib import Path

from tracedata.benchmarks.families import family_of
from tracedata.project import Project, report_left_out
from tracedata.support.errors import UserError, say
from tracedata.support.storage import write_json
from tracerank.method import Setup, Task
from tracerank.ranker.inference import Ranking
from tracerank.ranker.method import Ranker, ranker
from tracerank.ranker.reasons import Reason
from tracerank.ranker.refit import fit_weights
from tracerank.ranker.weights import SHIPPED, fingerprint

RANKER = "ranker"
# Each benchmark has a pair far above this, and most mixes of two have none. A small excerpt may have none either.
_ALIKE, _ENOUGH_PAIRS = 0.5, 100


def default_ranker(encoder: str | None = None, weights: Path | None = None) -> Ranker:
    return ranker(Setup(RANKER, encoder, weights=weights or SHIPPED))


def rank(method: Ranker, project: Project, others: Sequence[Project] = ()) -> Ranking:
    fitted_on = method.weights.fitted_on if method.weights else {}
    if fingerprint(project.texts) in fitted_on.values() or family_of(project.name) in map(family_of, fitted_on):
        say(
            f"The ranker's weights were fitted on {project.name} or its family, among others, so this is no fair "
            "test. A sweep refits them without it."
        )
    ranking = method.ranking(Task(project.texts, others=tuple(map(Task.of, others))))
    counts, split = ranking.evidence.terms.counts, len(project.sources)
    if "encoder" in ranking.evidence.without:
        say(f"{method.encoder.name} cannot read these texts, so only their words count. Give a multilingual --encoder.")
    elif not (counts[:split].sum(axis=0) * counts[split:].sum(axis=0)).any():
        say("The two levels share no word, so only the encoder ranks them. For two languages, give a multilingual one.")
    elif ranking.evidence.best_cosine < _ALIKE and len(ranking.candidates) >= _ENOUGH_PAIRS:
        say("No two texts are much alike, so these suggestions may all be wrong. Check that the files belong together.")
    return ranking


def describe(reason: Reason, project: Project) -> dict[str, str]:
    link = reason.resembles
    return {
        "shared_terms": ", ".join(reason.terms.values()),
        "source_sentence": reason.sentences[0],
        "target_sentence": reason.sentences[1],
        "resembles": f"{project.targets.ids[link[1]]} refines {project.sources.ids[link[0]]}" if link else "",
    }


def refit(projects: Sequence[Project], encoder: str | None, output: Path) -> None:
    for project in projects:
        if not len(project.known.links):
            raise UserError(f"{project.name} has no links to learn from. Leave it out, or list them in links.csv.")
    method = ranker(Setup(RANKER, encoder))
    report_left_out(note for project in projects for note in project.left_out)
    if unsure := [project.name for project in projects if not project.complete]:
        say(f"Taken as finished matrices, in which every unlisted pair is a non-link: {', '.join(unsure)}.")
    weights = fit_weights([(method.evidence(project.texts), project.known.links) for project in projects])
    fitted_on = {Path(project.name).name: fingerprint(project.texts) for project in projects}
    named = {"encoder": method.encoder.hub_name or "unpublished", "fitted_on": fitted_on}
    write_json(output, weights.model_copy(update=named).model_dump())
    say(f"Wrote {output}. Use it with --weights.")
