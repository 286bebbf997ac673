"""The usual pipeline of photo managers, as a script: YuNet, five-point alignment, an embedding and one threshold.

Its networks are in the folder PARTFACE_MODELS. It imports nothing of partface, so that its start-up time is its own.
"""

import argparse
import json
import os
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import onnxruntime
from PIL import Image

DETECTOR, EMBEDDER = "yunet_n_dynamic.onnx", "mbf_float.onnx"
LONGEST_SIDE, FACE_SIDE = 1280, 112
LEAST_CONFIDENCE, LEAST_COSINE = 0.6, 0.4
GROUP_RADIUS, SMALLEST_GROUP = 0.5, 3
LANDMARKS = np.array([38.29 + 51.70j, 73.53 + 51.50j, 56.03 + 71.74j, 41.55 + 92.37j, 70.73 + 92.20j])
"""Where ArcFace wants the eyes, the nose and the corners of the mouth, as x + iy."""


class Face(NamedTuple):
    off_centre: float
    aligned: np.ndarray


def read(photo: Path) -> np.ndarray:
    return np.asarray(Image.open(photo).convert("RGB"))


def aligned(picture: np.ndarray, landmarks: np.ndarray) -> np.ndarray:
    """By the similarity that fits best, which for points written as complex numbers is a straight line."""
    points = landmarks[::2] + 1j * landmarks[1::2]
    centred = points - points.mean()
    factor = np.vdot(centred, LANDMARKS) / np.vdot(centred, centred)
    columns = np.array([factor, 1j * factor, LANDMARKS.mean() - factor * points.mean()])
    return cv2.warpAffine(picture, np.array([columns.real, columns.imag]), (FACE_SIDE, FACE_SIDE))


class ArcFace:
    """The pipeline on all cores, with a photo on each."""

    def __init__(self, people: Path | None = None) -> None:
        self._models, options = Path(os.environ["PARTFACE_MODELS"]), onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self._embedder = onnxruntime.InferenceSession(self._models / EMBEDDER, options)
        self._input = self._embedder.get_inputs()[0].name
        self._pool, self._thread = ThreadPoolExecutor(os.cpu_count()), threading.local()
        folders = sorted(people.iterdir()) if people else []
        templates = self._pool.map(lambda folder: self._template(sorted(folder.iterdir())), folders)
        self.people = {folder.name: template for folder, template in zip(folders, templates, strict=True)}

    def identify(self, photos: list[Path]) -> list[tuple[Path, str]]:
        """Each face's photo and name, which is empty for a stranger."""
        names, templates = list(self.people), np.array([*self.people.values()], np.float32)
        cosines = ((photo, templates @ vector) for photo, vector in self._vectors_in(photos))
        return [(photo, names[row.argmax()] if row.max() >= LEAST_COSINE else "") for photo, row in cosines]

    def group(self, photos: list[Path]) -> list[tuple[Path, str]]:
        from sklearn.cluster import DBSCAN  # Slow to import, and the other jobs do not need it.

        sources, vectors = zip(*self._vectors_in(photos), strict=True)
        labels = DBSCAN(GROUP_RADIUS, min_samples=SMALLEST_GROUP, metric="cosine").fit_predict(vectors)
        return [(photo, f"group-{label}" if label >= 0 else "") for photo, label in zip(sources, labels, strict=True)]

    def verify(self, first: Path, second: Path) -> float:
        return np.dot(*self._pool.map(self._template, [[first], [second]]))

    def faces_in(self, frames: list[np.ndarray]) -> int:
        """Find and embed the faces of each frame, and count them."""
        return sum(map(len, self._pool.map(self._vectors, frames)))

    def _faces(self, picture: np.ndarray) -> list[Face]:
        """Where none is found, the whole picture is taken for one."""
        if not hasattr(self._thread, "detector"):
            path = str(self._models / DETECTOR)
            self._thread.detector = cv2.FaceDetectorYN.create(path, "", (320, 320), LEAST_CONFIDENCE)
        scale = min(LONGEST_SIDE / max(picture.shape), 1)
        reduced = cv2.resize(picture, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        self._thread.detector.setInputSize(size := reduced.shape[1::-1])
        _, rows = self._thread.detector.detect(cv2.cvtColor(reduced, cv2.COLOR_RGB2BGR))
        if rows is None:
            return [Face(0, cv2.resize(picture, (FACE_SIDE, FACE_SIDE)))]
        return [Face(abs(2 * row[:2] + row[2:4] - size).sum(), aligned(picture, row[4:14] / scale)) for row in rows]

    def _vector(self, face: Face) -> np.ndarray:
        batch = cv2.dnn.blobFromImage(face.aligned, 1 / 127.5, mean=(127.5,) * 3)
        vector = self._embedder.run(None, {self._input: batch})[0].ravel()
        return vector / np.linalg.norm(vector)

    def _vectors(self, picture: np.ndarray) -> list[np.ndarray]:
        return [self._vector(face) for face in self._faces(picture)]

    def _vectors_in(self, photos: list[Path]) -> list[tuple[Path, np.ndarray]]:
        found = self._pool.map(lambda photo: self._vectors(read(photo)), photos)
        return [(photo, vector) for photo, vectors in zip(photos, found, strict=True) for vector in vectors]

    def _template(self, photos: list[Path]) -> np.ndarray:
        """The mean direction of the most central face in each photo."""
        total = sum(self._vector(min(self._faces(read(photo)), key=lambda face: face.off_centre)) for photo in photos)
        return total / np.linalg.norm(total)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("job", choices=["enroll", "identify", "group"])
    parser.add_argument("gallery", type=Path, nargs="?", help="a JSON file, for enroll and identify")
    parser.add_argument("folder", type=Path)
    args = parser.parse_args()
    cv2.setNumThreads(1)
    if args.job == "enroll":
        args.gallery.write_text(json.dumps(ArcFace(args.folder).people, default=np.ndarray.tolist))
        return
    pipeline = ArcFace()
    if args.job == "identify":
        pipeline.people = json.loads(args.gallery.read_text())
    for photo, name in getattr(pipeline, args.job)(sorted(args.folder.iterdir())):
        print(photo, name, sep="\t")


if __name__ == "__main__":
    main()
