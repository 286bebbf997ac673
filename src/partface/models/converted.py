"""The two networks that `fused` fetches: checked, and converted once to ONNX models that take RGBA bytes."""

import tempfile
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import onnxruntime

from partface.errors import ModelError
from partface.models import catalogue
from partface.models.catalogue import Model
from partface.models.download import checked
from partface.models.profile import digest
from partface.models.runtime import SHIPPED, open_session
from partface.types import Device

if TYPE_CHECKING:
    import onnx

_CONVERSION = 2
"""Raise it whenever a conversion builds something else from the same weights and ranges."""


def ranges_file(model: Model) -> Path:
    """What `training.ranges` measured of the network's layers."""
    return SHIPPED / f"{model.name}-ranges.npz"


def version(model: Model) -> str:
    """Changes whenever the conversion would."""
    return f"{model.sha256[:8]}-{_CONVERSION}-{digest(ranges_file(model).name)}"


def converted_path(model: Model, device: Device = "cpu") -> Path:
    """Where the conversion is kept. Only checked weights ever get this name, so it needs no check itself."""
    return catalogue.cache_folder() / f"{model.name}-{version(model)}-{device}.onnx"


def installed_path(model: Model) -> Path | None:
    """The file that makes a download needless, if there is one."""
    return catalogue.find(model.origin) or catalogue.existing(converted_path(model))


def in_floats(model: Model, retry: bool = False) -> "onnx.ModelProto":
    """Raises ModelError, saying how to get the network, if it cannot be had."""
    file = checked(model, retry)
    from partface.models import espdl, yunet_layers  # They import onnx, which is slow.

    return yunet_layers.to_onnx(file) if model is catalogue.YUNET else espdl.to_onnx(file)


def _keep(converted: bytes, file: Path) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=file.parent) as scratch:
        Path(scratch, file.name).write_bytes(converted)
        Path(scratch, file.name).replace(file)


def session(model: Model, device: Device, retry: bool) -> onnxruntime.InferenceSession:
    """The network, ready to run. Raises ModelError, saying how to get it, if it cannot be had."""
    file = converted_path(model, device)
    try:
        return open_session(file, device)
    except ModelError:
        raise
    except Exception:  # Missing or damaged; ONNX Runtime's errors share no narrower base.
        network = in_floats(model, retry)
    if device == "cpu":  # ONNX Runtime has no 8-bit convolution for a GPU.
        from partface.models.eight_bits import in_eight_bits

        with np.load(ranges_file(model)) as ranges:
            network = in_eight_bits(network, ranges)
    with suppress(OSError):  # With a read-only cache, each run converts.
        _keep(network.SerializeToString(), file)
    return open_session(network.SerializeToString(), device)
