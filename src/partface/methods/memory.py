"""A gallery that lives in memory, for comparisons that keep nothing."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from partface.methods.protocol import Enrolled
from partface.types import Array, Features


@dataclass(frozen=True, eq=False)
class _InMemory:
    names: Sequence[str]
    numbers: Array
    person: Array
    features: Sequence[Features]

    def read(self, key: str, faces: Array | None = None) -> Sequence[Array]:
        return [self.features[face][key] for face in (range(len(self.features)) if faces is None else faces)]


def in_memory(people: Mapping[str, Sequence[Features]]) -> Enrolled:
    """Those of `people` who have the features of a face, in the order given."""
    names = [name for name, faces in people.items() if faces]
    person = np.repeat(np.arange(len(names)), [len(people[name]) for name in names])
    return _InMemory(names, np.arange(len(names)), person, [features for name in names for features in people[name]])
