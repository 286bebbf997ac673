"""Clips as upright frames with true times. A frame stays as the decoder left it until its pixels are asked for."""

from __future__ import annotations

import io
import os
import struct
from collections import deque
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from dataclasses import dataclass, field
from typing import Any, BinaryIO, TypeAlias, cast

import av
import numpy as np
from av.container import InputContainer
from av.stream import Disposition

from partface.errors import MediaError
from partface.media import formats
from partface.media.clock import Clock
from partface.media.containers import is_cut_short
from partface.media.orientation import turn_pixels, turn_size
from partface.types import Pixels, Size

ClipSource: TypeAlias = "str | os.PathLike[str] | bytes"

MOST_PIXELS = 36_000_000
"""In one frame. 8K has 35.4 million."""
NOT_A_CLIP = (
    "not a clip that partface reads (MP4, MOV, MKV, WebM, AVI, MTS, TS, MPG, VOB, WMV, MXF, FLV or DV); "
    "playlists and links are never followed"
)

# FFmpeg sees only our open file, may take it for these containers alone, and can open nothing that it refers to.
_CLOSED = {"format_whitelist": ",".join(formats.CONTAINERS), "protocol_whitelist": "none"}
_BOUNDED = {"max_pixels": str(MOST_PIXELS + MOST_PIXELS // 16)}  # Decoders count their padding.
# PyAV 18 raises on a title that is not UTF-8, unless told otherwise. Later ones neither raise nor have the option.
_LENIENT: dict[str, Any] = {"metadata_errors": "replace"} if av.__version__.startswith("18.") else {}
_USUAL_RATE = 25
_LUMA_FIRST = {"yuv420p", "yuvj420p", "yuv422p", "yuvj422p"}
_SEEK_EARLY, _ROUNDING = 1, 0.001
"""Seconds. A row's times are rounded to the second of these."""
# The signs of a display matrix's first two rows -> the EXIF orientation that does the same.
_ORIENTATIONS = {
    (-1, 0, 0, 1): 2,
    (-1, 0, 0, -1): 3,
    (1, 0, 0, -1): 4,
    (0, 1, 1, 0): 5,
    (0, 1, -1, 0): 6,
    (0, -1, -1, 0): 7,
    (0, -1, 1, 0): 8,
}


@dataclass(frozen=True, eq=False)
class Frame:
    """One frame of a clip."""

    index: int
    seconds: float
    """When it is shown, counted from the start of the clip."""
    size: Size
    """Upright, in square pixels."""
    progress: float
    """The share of the file that has been read."""
    _decoded: av.VideoFrame = field(repr=False)
    _orientation: int

    def pixels(self) -> Pixels:
        """(height, width, 3) upright RGB, converted anew on each call."""
        return self._converted(self.size, "rgb24", "BILINEAR")

    def grey(self) -> Pixels:
        """(height, width) upright brightness. Most frames hold it ready, in a range that may be narrower than RGB's."""
        decoded, luma = self._decoded, self._decoded.planes[0]
        is_square = turn_size(self.size, self._orientation) == (luma.width, luma.height)
        # Where rows run backwards, PyAV's buffer starts at the last one and runs out of the frame.
        if decoded.format.name not in _LUMA_FIRST or not is_square or luma.line_size < 0:
            return self._converted(self.size, "gray", "BILINEAR")
        rows = np.frombuffer(memoryview(luma), np.uint8).reshape(luma.height, luma.line_size)
        return turn_pixels(rows[:, : luma.width], self._orientation)

    def glance(self, side: int) -> Pixels:
        """(side, side) grey samples of the frame, for a small part of the cost of `pixels`."""
        return self._converted((side, side), "gray", "POINT")

    def _converted(self, size: Size, format: str, interpolation: str) -> Pixels:
        width, height = turn_size(size, self._orientation)
        try:
            stored = self._decoded.to_ndarray(
                width=width, height=height, format=format, interpolation=interpolation, threads=1
            )
        except av.FFmpegError as error:
            raise MediaError(f"its colours cannot be converted ({error.strerror})") from error
        return turn_pixels(cast("Pixels", np.ascontiguousarray(stored)), self._orientation)


def read_frames(source: ClipSource) -> Iterator[Frame]:
    """Every frame, lazily. Raises MediaError with the cause, for a damaged clip after all that could be read."""
    with _opened(source) as file:
        cut_short, length = is_cut_short(file), file.seek(0, os.SEEK_END)
        with _container(file, cut_short) as container:
            stream, frame, failures = _video_stream(container), None, _Failures()
            # Only the first frame is asked how it is turned: side data keeps a frame alive until the next collection.
            orientation, aspect = 0, _aspect(stream)
            for index, (seconds, decoded) in enumerate(_decoded(container, stream, failures)):
                orientation = orientation or _orientation(decoded)
                size = turn_size(_square(decoded.width, decoded.height, aspect), orientation)
                yield (frame := Frame(index, seconds, size, file.tell() / length, decoded, orientation))
    if cut_short:
        raise MediaError(f"the clip is cut short {f'after {frame.seconds:.1f} s' if frame else 'before any frame'}")
    if failures.count:
        raise MediaError(f"the clip is damaged: {failures.count:,} of its frames could not be read ({failures.cause})")
    if frame is None:
        raise MediaError("the clip has no frames")


def pixels_at(source: ClipSource, seconds: float) -> Pixels:
    """The first frame that shows from this time on, without decoding all that comes before it."""
    with open_container(source) as container, suppress(av.FFmpegError):
        stream = _video_stream(container)
        container.seek((container.start_time or 0) + int(max(seconds - _SEEK_EARLY, 0) * av.time_base))
        for number, (shown, decoded) in enumerate(_decoded(container, stream, _Failures())):
            if not number and shown > seconds + _ROUNDING:
                break
            if shown > seconds - _ROUNDING:
                size = _square(decoded.width, decoded.height, _aspect(stream))
                return Frame(0, shown, turn_size(size, turn := _orientation(decoded)), 0, decoded, turn).pixels()
    # Some containers cannot be entered in the middle, and others' clocks start again.
    for frame in read_frames(source):
        if frame.seconds > seconds - _ROUNDING:
            return frame.pixels()
    raise MediaError(f"the clip ends before {seconds} s")


@contextmanager
def open_container(source: ClipSource) -> Iterator[InputContainer]:
    """The clip's streams, under the same guards as `read_frames`."""
    with _opened(source) as file, _container(file, cut_short=False) as container:
        yield container


def demuxed(container: InputContainer, stream: av.VideoStream | av.AudioStream) -> Iterator[av.Packet[Any]]:
    """One stream's packets."""
    with suppress(IndexError):  # After the last, PyAV 18 trips over streams that began midway, as in a DVD's.
        yield from container.demux(stream)


@dataclass
class _Failures:
    count: int = 0
    cause: str = ""

    def add(self, cause: str) -> None:
        self.count, self.cause = self.count + 1, self.cause or cause

    @contextmanager
    def counted(self) -> Iterator[None]:
        try:
            yield
        except av.FFmpegError as error:
            self.add(str(error.strerror).lower())


def _opened(source: ClipSource) -> AbstractContextManager[BinaryIO]:
    return nullcontext(io.BytesIO(source)) if isinstance(source, bytes) else formats.local_file(source)


def _container(file: BinaryIO, cut_short: bool) -> InputContainer:
    file.seek(0)
    head = file.read(formats.HEAD)
    if not head:
        raise MediaError("the file is empty")
    if formats.starts_a_raw(head):
        raise MediaError(formats.CAMERA_RAW)
    if formats.picture_format(head):  # FFmpeg would play the tiles of a HEIC.
        raise MediaError("a picture, not a clip")
    file.seek(0)
    try:
        return cast("InputContainer", av.open(file, "r", options=_BOUNDED, container_options=_CLOSED, **_LENIENT))
    except av.FFmpegError as error:
        if cut_short:
            raise MediaError("the clip is cut short before its index, without which no frame can be read") from error
        damaged = f"the clip is damaged or was never finished ({str(error.strerror).lower()})"
        raise MediaError(damaged if formats.starts_a_clip(head) else NOT_A_CLIP) from error


def _video_stream(container: InputContainer) -> av.VideoStream:
    streams = [stream for stream in container.streams.video if not stream.disposition & Disposition.attached_pic]
    if not streams:
        raise MediaError("the file has no video stream" + ", only sound" * bool(container.streams.audio))
    # A broadcast may list streams that it does not carry.
    stream = max(streams, key=lambda each: (_has_frames(each), bool(each.disposition & Disposition.default)))
    if (decoder := stream.codec_context) is None:
        raise MediaError("its video is in a codec that FFmpeg cannot decode: convert it to H.264")
    if not decoder.width:  # A decoder forgets a size that it has refused.
        raise MediaError(f"its frames are damaged, or larger than the limit of {MOST_PIXELS // 10**6} megapixels")
    _square(decoder.width, decoder.height, 1)
    decoder.options = dict(_BOUNDED)
    decoder.thread_type = "AUTO"  # It then works ahead while the caller looks at a frame.
    return stream


def _has_frames(stream: av.VideoStream) -> bool:
    return stream.codec_context is not None and bool(stream.codec_context.width)


def _aspect(stream: av.VideoStream) -> float:
    return float(stream.sample_aspect_ratio or 1)


def _square(width: int, height: int, aspect: float) -> Size:
    """The size in square pixels. One side grows, so that no detail is lost."""
    width, height = (round(width * aspect), height) if aspect >= 1 else (width, round(height / aspect))
    if width * height > MOST_PIXELS:
        raise MediaError(f"too large: {width:,} x {height:,}, and a clip's limit is {MOST_PIXELS // 10**6} megapixels")
    return width, height


def _orientation(frame: av.VideoFrame) -> int:
    if (matrix := frame.side_data.get("DISPLAYMATRIX")) is None:
        return 1
    a, b, _, c, d = struct.unpack_from("5i", bytes(matrix))
    nearest = (a, 0, 0, d) if abs(a) >= abs(b) else (0, b, c, 0)
    return _ORIENTATIONS.get(tuple(np.sign(nearest).tolist()), 1)


def _decoded(
    container: InputContainer, stream: av.VideoStream, failures: _Failures
) -> Iterator[tuple[float, av.VideoFrame]]:
    """The frames with their times, which always rise."""
    tick, clock, step = stream.time_base or 0, Clock(container), 1 / float(stream.guessed_rate or _USUAL_RATE)
    # AVI keeps no times but each frame's slot in the file, and FFmpeg's guesses are wrong where frames are reordered.
    slots: deque[int | None] = deque(maxlen=64 if container.format.name == "avi" else 0)
    shown = -step
    for packet in _packets(container, stream, failures):
        frames = []
        slots.append(None if packet is None else packet.dts)
        with failures.counted():
            frames = stream.decode(packet)
        for frame in frames:
            stamp = slots.popleft() if slots else frame.pts
            seconds = clock.seconds(None if stamp is None else float(stamp * tick), step)
            shown = max(seconds, shown + step / 100, 0)
            yield shown, frame


def _packets(
    container: InputContainer, stream: av.VideoStream, failures: _Failures
) -> Iterator[av.Packet[av.VideoStream] | None]:
    """As many as can be read, and then None, which empties the decoder."""
    with failures.counted():
        for packet in demuxed(container, stream):
            if packet.is_corrupt:
                failures.add("part of a frame is missing")
            elif packet.size:
                yield packet
    yield None
