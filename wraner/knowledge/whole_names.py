"""Runs of terms that spell a whole name, in its own order."""

from collections.abc import Iterator, Sequence

from wraner.knowledge.hit import MOST_EDITS, Hit
from wraner.knowledge.index import Index
from wraner.knowledge.readings import Reading, is_exact

_LONGEST_TERMS = 64


def whole_names(index: Index, lattice: Sequence[Sequence[Reading]]) -> Iterator[Hit]:
    for first in range(len(lattice)):
        paths = [(first, index.names, 0, 0)]
        while paths:
            at, branch, depth, edits = paths.pop()
            # A word that the catalogue has is a typo only where its neighbours say so.
            doubtful = edits and at == first + 1 and is_exact(lattice[first])
            if depth and not doubtful and (entries := index.ending(branch, depth)):
                yield Hit(first, at, edits, entries)
            for reading in lattice[at] if at < len(lattice) and depth < _LONGEST_TERMS else ():
                if edits + reading.edits > MOST_EDITS:
                    continue
                narrowed, deeper = branch, depth
                for term in reading.terms:
                    narrowed, deeper = index.narrow(narrowed, deeper, term), deeper + 1
                if narrowed:
                    paths.append((at + reading.width, narrowed, deeper, edits + reading.edits))
