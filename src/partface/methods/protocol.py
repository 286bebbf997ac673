"""What every method provides, and what it may ask of a gallery."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Protocol

from partface.types import Array, Evidence, Face, Features, Ranking


class Enrolled(Protocol):
    """A gallery's people at one moment, with one method's features of their faces. Safe to share between threads."""

    @property
    def names(self) -> Sequence[str]:
        """Everybody who has at least one face."""

    @property
    def numbers(self) -> Array:
        """(people,) ascending. Each stays its person's while others come and go."""

    @property
    def person(self) -> Array:
        """(faces,) each face's index into `names`, ascending."""

    def read(self, key: str, faces: Array | None = None) -> Sequence[Array]:
        """One named array of `Method.encode_enrolled` for each of `faces` (default: all), read only when asked for."""


class Index(Protocol):
    """A method fitted to a gallery. Safe to share between threads."""

    def search(self, probes: Sequence[Features], top: int) -> list[Ranking]:
        """The `top` likeliest people for each result of `Method.encode_probe`."""

    def explain(self, probe: Sequence[Face], person: int) -> Evidence:
        """The terms of the probe's score for one person."""


class Method(Protocol):
    """A way to compare faces."""

    @property
    def name(self) -> str:
        """As given to `--method`."""

    @property
    def fingerprint(self) -> str:
        """Changes whenever the features would: with its code, settings and weights. If it is empty, none are kept."""

    @property
    def calibrated(self) -> bool:
        """Whether scores are -log10 of the chance that a stranger scores as high against the gallery."""

    def encode_enrolled(self, face: Face) -> Features:
        """What to keep about an enrolled face."""

    def encode_probe(self, faces: Sequence[Face]) -> Features:
        """What to search with, for one face or a set of faces of one person."""

    def index(self, enrolled: Enrolled) -> Index:
        """Get ready to compare probes with at least one enrolled person."""
