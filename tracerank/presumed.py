"""Non-links for training on a matrix that is not complete."""

from dataclasses import replace

import numpy as np

from tracedata.pairs import Labels, Pairs, Texts, among, as_pairs, pairs_at
from tracedata.support.errors import UserError
from tracerank.method import Task

NON_LINKS_PER_LINK = 20  # about the ratio in small complete matrices
_SUSPECT_SHARE = 0.25  # the unknown pairs most alike in wording, where missing links gather


def labelled_projects(task: Task) -> list[Task]:
    """The task's own project and the others, as far as they have labels, with non-links presumed where needed."""
    projects = [
        project
        if project.complete
        else replace(project, labels=with_presumed_non_links(project.texts, project.labels, task.seed), complete=True)
        for project in (task, *task.others)
        if len(project.labels)
    ]
    links = sum(len(project.labels.links) for project in projects)
    if not 0 < links < sum(len(project.labels) for project in projects):
        raise UserError(
            f"Training needs both links and non-links, and there are no {'non-' if links else ''}links. "
            "Add some, or another project with --train-on."
        )
    return projects


def with_presumed_non_links(texts: Texts, known: Labels, seed: int, excluded: Pairs | None = None) -> Labels:
    """Top `known` up to NON_LINKS_PER_LINK with unknown pairs drawn from those that look least like links."""
    wanted = NON_LINKS_PER_LINK * len(known.links) - int((~known.is_link).sum())
    if wanted <= 0:
        return known
    taken = known.pairs if excluded is None else np.concatenate([known.pairs, excluded])
    generator = np.random.RandomState(seed)
    # A sample of the matrix is enough to find the cut, and keeps the cost linear in the links.
    size = len(texts.sources) * len(texts.targets)
    drawn = min(size, 4 * (wanted + len(taken)))
    cells = generator.permutation(size) if drawn == size else generator.randint(size, size=drawn, dtype=np.int64)
    cells.sort()  # np.unique would hash them, which takes ten times as long
    cells = generator.permutation(cells[np.diff(cells, prepend=-1) > 0])
    unknown = as_pairs(np.column_stack(np.divmod(cells, len(texts.targets))))
    unknown = pairs_at(unknown, ~among(unknown, taken))
    if not len(unknown):
        return known
    from tracerank.lexical import terms_of  # scikit-learn takes a second to import

    terms = terms_of(texts)
    # Most pairs share no word. Runs of letters order those.
    likeness = terms.tf_idf().score(unknown).scores + 1e-6 * terms.letters().score(unknown).scores
    presumed = unknown[likeness <= np.quantile(likeness, 1 - _SUSPECT_SHARE)][:wanted]
    return known.over(np.unique(np.concatenate([known.pairs, presumed]), axis=0))
