"""A level of source code as files and their passages, whichever of the two its targets are."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from tracedata.pairs import Indices, Outline, Passage

# The encoder's time grows with these, and a function says what it is for in its name and its first words.
_WORDS_TO_ENCODE, _OF_COMMENTS, _LEAST_OF_CODE = 40, 24, 8


class Passages:
    """A file's passages stand together: first what it holds outside its functions, and then each of them."""

    def __init__(self, outlines: Sequence[Outline]) -> None:
        self.by_file = all(outline.is_whole_file for outline in outlines)
        files: dict[object, list[int]] = {}
        for at, outline in enumerate(outlines):
            files.setdefault(at if self.by_file else (outline.file, outline.surroundings), []).append(at)
        self.all: list[Passage] = []
        self.paths = [outlines[targets[0]].file for targets in files.values()]
        self.starts: Indices = np.zeros(len(files), np.int64)
        self.of_target: Indices = np.zeros(len(outlines), np.int64)
        for file, targets in enumerate(files.values()):
            self.starts[file] = self.of_target[targets] = len(self.all)
            self.all.append(outlines[targets[0]].surroundings)
            for at in targets:
                if self.by_file:
                    self.all += outlines[at].functions
                elif not outlines[at].is_whole_file:
                    self.of_target[at] = len(self.all)
                    self.all.append(outlines[at].functions[0])
        self.file_of: Indices = np.repeat(np.arange(len(files)), np.diff(self.starts, append=len(self.all)))

    @cached_property
    def members(self) -> Any:
        """A row for each file, with a 1 for each of its passages."""
        return csr_array((np.ones(len(self.all), np.float32), (self.file_of, np.arange(len(self.all)))))

    @cached_property
    def own_names(self) -> list[str]:
        """Without the names of the classes around them."""
        return [passage.name.rpartition(", ")[2] for passage in self.all]

    def naming(self) -> Any:
        """For each two files, whether one uses the other's name. Files of one name share the credit."""
        names = [path.rpartition("/")[2] for path in self.paths]
        bearers: dict[str, list[int]] = {}
        for file, name in enumerate(names):
            bearers.setdefault(name, []).append(file)
        used = {
            (file, name)
            for file, passage in zip(self.file_of.tolist(), self.all, strict=True)
            for name in bearers.keys() & passage.identifiers.split(", ")
            if name != names[file]
        }
        cells = [(file, other, 1 / len(bearers[name])) for file, name in sorted(used) for other in bearers[name]]
        users, others, weights = np.array(cells).reshape(-1, 3).T
        matrix = csr_array((weights, (users.astype(int), others.astype(int))), (len(names), len(names)))
        return matrix + matrix.T


def summary(passage: Passage) -> str:
    """What the encoder reads of it: the name, the start of the comments, and the first other words."""
    name, comments = passage.name.split(), passage.comments.split()[:_OF_COMMENTS]
    seen, others = {word.strip(",") for word in name}, list[str]()
    room = max(_LEAST_OF_CODE, _WORDS_TO_ENCODE - len(name) - len(comments))
    for word in f"{passage.strings} {passage.identifiers}".replace(",", " ").split():
        if len(word) > 2 and word.isalpha() and word.lower() not in seen and len(others) < room:
            seen.add(word.lower())
            others.append(word)
    return " ".join([*name, ".", *comments, *others])
