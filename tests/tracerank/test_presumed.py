import numpy as np

from tracedata.pairs import Labels, among
from tracedata.workspace.lookup import load_project
from tracerank.lexical import terms_of
from tracerank.presumed import NON_LINKS_PER_LINK, with_presumed_non_links


def test_presumed_non_links_avoid_missing_links_and_held_out_pairs():
    project = load_project("example")
    links, held_out = project.known.links, project.texts.all_pairs()[::4]
    known = Labels(np.r_[links[::2], [[24, 1]]], np.r_[np.ones(len(links[::2]), bool), False])
    labels = with_presumed_non_links(project.texts, known, seed=0, excluded=held_out)
    presumed = labels.pairs[~among(labels.pairs, known.pairs)]

    assert labels.links.tolist() == known.links.tolist()
    assert among(known.pairs, labels.pairs).all()
    assert (~labels.is_link).sum() == NON_LINKS_PER_LINK * len(known.links)
    assert not among(presumed, held_out).any()
    likeness = terms_of(project.texts).tf_idf()
    assert likeness.score(presumed).scores.max() <= np.quantile(likeness.matrix(), 0.8) < likeness.matrix().max()
    by_chance = len(links[1::2]) / len(project.texts.all_pairs())
    assert among(presumed, links).mean() < by_chance / 1.5
