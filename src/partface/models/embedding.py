"""The networks of others that turn a face into one vector: the default, or any that is aligned as for ArcFace."""

from __future__ import annotations

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial

import cv2
import numpy as np
import onnxruntime

from partface.errors import ModelError, UsageError
from partface.models import catalogue, converted
from partface.models.runtime import open_session
from partface.models.specs import Spec, locate, parse
from partface.types import Array, Device

_DEFAULT_SIDE, _LARGEST = 112, 1024
_BRIGHT, _GLINTS, _MOST_GAIN = 235, 0.005, 8


@dataclass(frozen=True)
class Network:
    """Any number of threads may use it at once."""

    session: onnxruntime.InferenceSession
    side: int
    fingerprint: str
    """Changes whenever `embed` would, but not with the device, which only rounds differently."""
    as_input: Callable[[Array], Array]

    @cached_property
    def _input(self) -> str:
        (only,) = self.session.get_inputs()
        return str(only.name)

    def embed(self, square: Array) -> Array:
        """(side, side, 3) uint8 RGB of a face in ArcFace's square -> (d,) float32, of any length."""
        outputs = self.session.run(None, {self._input: self.as_input(square)[None]})
        embedding: Array = outputs[0].ravel().astype(np.float32)
        return embedding


def brightened(square: Array) -> Array:
    """What the default network takes: RGBA at full brightness, as 8 bits would round a dark face's detail away."""
    gain = min(max(_BRIGHT / max(_brightest(square), 1), 1), _MOST_GAIN)
    return cv2.cvtColor(cv2.convertScaleAbs(square, alpha=gain), cv2.COLOR_RGB2RGBA)


def _brightest(square: Array) -> int:
    """The level that all but a few glints stay under."""
    below = cv2.calcHist([square.reshape(len(square), -1)], [0], None, [256], [0, 256]).cumsum()
    return int(below.searchsorted((1 - _GLINTS) * square.size))


def _normalised(spec: Spec, channels_last: bool, square: Array) -> Array:
    colours = square[..., ::-1] if spec.bgr else square
    values = np.ascontiguousarray(colours if channels_last else colours.transpose(2, 0, 1), np.float32)
    return (values - spec.mean) / spec.std


def _side(spec: Spec, declared: int | str | None) -> int:
    side = declared if spec.size is None else spec.size
    if not isinstance(side, int) or not 0 < side <= _LARGEST:
        raise UsageError(f"Say what size of face {spec.source} takes, up to {_LARGEST}: add ,size=112 for example.")
    if isinstance(declared, int) and declared != side:
        raise UsageError(f"{spec.source} takes faces of size {declared}, not {side}.")
    return side


def _users_own(spec: Spec, device: Device, retry: bool) -> Network:
    file = locate(spec.source, retry)
    try:
        with file.open("rb") as stream:
            sha256 = hashlib.file_digest(stream, "sha256").hexdigest()
        shape = (session := open_session(file, device)).get_inputs()[0].shape
        side, order = _side(spec, shape[2]), "bgr" if spec.bgr else "rgb"
        fingerprint = f"{sha256[:16]}-{side}-{spec.mean}-{spec.std}-{order}"
        network = Network(session, side, fingerprint, partial(_normalised, spec, shape[3] == 3))
        trial = network.embed(np.zeros((network.side, network.side, 3), np.uint8))
    except (ModelError, UsageError):
        raise
    except OSError as error:
        raise ModelError(f"The network {file} cannot be read: {error.strerror}.") from error
    except Exception as error:  # ONNX Runtime's errors share no narrower base.
        raise ModelError(f"{file} is not an ONNX model that takes one float32 RGB face: {error}") from error
    if len(trial) < 2 or not np.isfinite(trial).all():
        raise ModelError(f"{file} does not give an embedding.")
    return network


def load_network(network: str | None = None, device: Device = "cpu", retry: bool = False) -> Network:
    """The network that `--network` names, or the default. Raises ModelError, saying how to get it, if it cannot be had.

    A download that failed recently is tried again only with `retry`.
    """
    if network is None or network == catalogue.DEFAULT.name:
        session = converted.session(catalogue.DEFAULT, device, retry)
        return Network(session, _DEFAULT_SIDE, converted.version(catalogue.DEFAULT), brightened)
    return _users_own(parse(network), device, retry)
