"""What a user could assemble instead, each in its fastest plain form."""

import cv2
import numpy as np

from benchmarks.support.arcface import ArcFace

__all__ = ["ArcFace", "opencv_nearest"]


def opencv_nearest(probes: np.ndarray, gallery: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """L1 distances and indices. Only with integer results does OpenCV use its vectorised code."""
    return cv2.batchDistance(probes, gallery, cv2.CV_32S, normType=cv2.NORM_L1, K=1)
