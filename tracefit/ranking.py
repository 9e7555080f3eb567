"""The default ranker, as the commands use it."""

from collections.abc import Sequence
from pathlib import Path

from tracedata.project import Project, report_left_out
from tracedata.support.errors import UserError, say
from tracerank.method import Setup, Task
from tracerank.ranker.code.weights import CodeWeights
from tracerank.ranker.inference import Ranking
from tracerank.ranker.method import Ranker, ranker
from tracerank.ranker.reasons import Reason
from tracerank.ranker.refit import fit_weights
from tracerank.ranker.weights import SHIPPED, Weights, fingerprint, write_weights

RANKER = "ranker"


def default_ranker(encoder: str | None = None, weights: Path | None = None, prefixes: Sequence[str] = ()) -> Ranker:
    return ranker(Setup(RANKER, encoder, weights=weights or SHIPPED, prefixes=tuple(prefixes)))


def rank(method: Ranker, project: Project) -> Ranking:
    ranking = method.ranking(Task(project.texts))
    for doubt in method.doubts(ranking):
        say(doubt)
    return ranking


def describe(reason: Reason, project: Project) -> dict[str, str]:
    link = reason.resembles
    return {
        "shared_terms": ", ".join(reason.terms.values()),
        "source_sentence": reason.sentences[0],
        "target_sentence": reason.sentences[1],
        "resembles": f"{project.targets.ids[link[1]]} refines {project.sources.ids[link[0]]}" if link else "",
    }


def refit(projects: Sequence[Project], encoder: str | None, output: Path, prefixes: Sequence[str] = ()) -> None:
    for project in projects:
        if not len(project.known.links):
            raise UserError(f"{project.name} has no links to learn from. Leave it out, or list them in links.csv.")
        if bool(project.texts.outlines) != bool(projects[0].texts.outlines):
            raise UserError(f"Only one of {projects[0].name} and {project.name} is source code. Fit each kind apart.")
    method = ranker(Setup(RANKER, encoder, prefixes=tuple(prefixes)))
    report_left_out(note for project in projects for note in project.left_out)
    if unsure := [project.name for project in projects if not project.complete]:
        say(f"Taken as finished matrices, in which every unlisted pair is a non-link: {', '.join(unsure)}.")
    weights: Weights | CodeWeights
    if all(project.texts.outlines for project in projects):
        weights = method.fitted_for_code([(project.texts, project.known.links) for project in projects])
    else:
        weights = fit_weights([(method.evidence(project.texts), project.known.links) for project in projects])
    fitted_on = {Path(project.name).name: fingerprint(project.texts) for project in projects}
    named = {"encoder": method.encoder.hub_name or "unpublished", "fitted_on": fitted_on}
    write_weights(output, weights.model_copy(update=named))
    say(f"Wrote {output}. Use it with --weights.")
