"""Proposing faces with YuNet (Wu, Peng and Yu, 2023), which has seen far more real crowds than our detector."""

import numpy as np

from partface import frame
from partface.detection.crops import scaled_down
from partface.detection.detector import padded
from partface.detection.locator import with_alpha
from partface.detection.proposals import Proposal, peaks, strongest
from partface.models import catalogue, converted
from partface.types import Array, Device, Pixels

STRIDES = 8, 16, 32
LONGEST_SIDE = 1280
"""A larger picture is reduced to this, as YuNet takes several times as long as our detector for each pixel."""
LEAST_SCORE = 0.35


class YuNet:
    """Raises ModelError, saying how to get it, if it cannot be had."""

    def __init__(self, device: Device, retry: bool = False) -> None:
        self._session = converted.session(catalogue.YUNET, device, retry)

    def propose(self, picture: Pixels) -> list[Proposal]:
        """The strongest first."""
        small, to_small = scaled_down(picture, LONGEST_SIDE / max(picture.shape[:2]))
        return strongest(
            [
                Proposal(frame.compose(frame.from_landmarks(points), to_small), float(_logit(np.array(score))))
                for points, score in self.landmarks(small)
            ]
        )

    def landmarks(self, picture: Pixels) -> list[tuple[Array, float]]:
        """The (5, 2) landmarks and the score of each cell that beats its neighbours; a face may have several."""
        faces = []
        for stride, cells in zip(STRIDES, self._cells(padded(picture)), strict=True):
            scores = _scores(cells)
            for y, x in peaks(scores, LEAST_SCORE):
                faces.append(((cells[y, x, 2:12].reshape(5, 2) + np.array([x, y])) * stride, float(scores[y, x])))
        return faces

    def logits(self, picture: Pixels) -> Array:
        """(rows, columns) for small faces, in a picture of whole cells."""
        return _logit(_scores(self._cells(picture)[0]))

    def _cells(self, pixels: Pixels) -> list[Array]:
        """For each stride, (rows, columns, 16): two logits, then the landmarks as seen from the cell."""
        return [each[0] for each in self._session.run(None, {"pictures": with_alpha(pixels)[None]})]


def _scores(cells: Array) -> Array:
    """The geometric mean of two chances: that there is an object, and that it is a face."""
    scores: Array = ((1 + np.exp(-cells[..., 0])) * (1 + np.exp(-cells[..., 1]))) ** -0.5
    return scores


def _logit(scores: Array) -> Array:
    scores = np.minimum(np.maximum(scores, 0.001), 0.999)
    logits: Array = np.log(scores / (1 - scores))
    return logits
