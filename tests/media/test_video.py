"""Clips give their frames upright, in square pixels and at their true times, or an error that names the cause."""

import io
import os
import socket
import struct
from contextlib import suppress
from fractions import Fraction

import av
import cv2
import numpy as np
import pillow_heif
import pytest
from PIL import Image

from partface.errors import MediaError
from partface.media.containers import is_cut_short
from partface.media.formats import starts_a_clip
from partface.media.inputs import walk
from partface.media.video import read_frames

QUARTERS = np.array([[[220, 30, 30], [30, 200, 30]], [[30, 30, 220], [230, 230, 40]]], np.uint8)
CARD = cv2.resize(QUARTERS, (128, 64), interpolation=cv2.INTER_NEAREST)


def grey_is_of_the_pixels(frame):
    grey, luma = frame.grey(), frame.pixels() @ [0.299, 0.587, 0.114]
    return grey.shape == luma.shape and np.corrcoef(grey.ravel(), luma.ravel())[0, 1] > 0.99


def colours(pixels):
    height, width = pixels.shape[:2]
    return pixels[height // 4 :: height // 2, width // 4 :: width // 2].astype(int)


def noise(count):
    return np.random.default_rng(0).integers(0, 256, (count, 64, 128, 3), np.uint8)


def until_error(source):
    frames = []
    with pytest.raises(MediaError) as caught:
        frames.extend(read_frames(source))
    return frames, str(caught.value)


@pytest.mark.parametrize(
    ("suffix", "codec"),
    [
        *[("mp4", codec) for codec in ["h264", "hevc", "vp9", "libsvtav1"]],
        *[("mov", "h264"), ("mov", "hevc"), ("mkv", "h264"), ("mkv", "hevc"), ("webm", "vp9"), ("webm", "libsvtav1")],
        *[("avi", "h264"), ("avi", "mpeg4")],
    ],
)
def test_each_container_and_codec(encode, tmp_path, suffix, codec):
    path = encode(tmp_path / f"clip.{suffix}", [CARD] * 12, codec)
    for source in path, path.read_bytes():
        frames = list(read_frames(source))
        assert [frame.index for frame in frames] == list(range(12))
        assert [frame.seconds for frame in frames] == pytest.approx(np.arange(12) / 25, abs=1e-3)
        assert frames[-1].size == (128, 64)
        assert colours(frames[-1].pixels()) == pytest.approx(QUARTERS, abs=12)


def test_the_containers_of_home_archives(archived):
    assert [found.kind for found in walk([archived.parent])] == ["clip"]
    assert starts_a_clip(archived.read_bytes())
    for source in archived, archived.read_bytes():
        frames = list(read_frames(source))
        assert [frame.seconds for frame in frames] == pytest.approx(np.arange(50) / 25, abs=0.05)
        assert colours(frames[-1].pixels())[0] == pytest.approx(np.array([[220, 30, 30], [30, 30, 220]]), abs=12)


@pytest.mark.parametrize(("suffix", "codec"), [("ts", "h264"), ("ts", "mpeg2video"), ("vob", "mpeg2video")])
def test_a_stream_may_start_between_key_frames(encode, tmp_path, suffix, codec):
    whole = encode(tmp_path / f"a.{suffix}", noise(60), codec).read_bytes()
    part = whole[len(whole) // 4 // 2048 * 2048 :]  # As the second file of a DVD, or a recording of a broadcast.
    assert starts_a_clip(part)
    assert 20 <= len(list(read_frames(part))) < 60


@pytest.mark.parametrize("suffix", ["ts", "vob"])
@pytest.mark.parametrize("starts", [(0, 3600), (3600, 0)])
def test_joined_recordings_run_on(encode, tmp_path, suffix, starts):
    parts = [encode(tmp_path / f"{at}.{suffix}", noise(20), seconds=at + np.arange(20) / 25) for at in starts]
    frames = read_frames(b"".join(part.read_bytes() for part in parts))
    assert [frame.seconds for frame in frames] == pytest.approx(np.arange(40) / 25, abs=0.05)


def test_a_stream_that_starts_late_does_not_end_the_clip(encode, tmp_path):
    silent = encode(tmp_path / "a.vob", noise(250), "mpeg2video").read_bytes()
    sounding = encode(tmp_path / "b.vob", noise(25), "mpeg2video", tone=(0, 1), sound="ac3").read_bytes()
    assert len(list(read_frames(silent + sounding + silent))) == 525


def test_a_title_that_is_not_utf_8(tmp_path):
    with av.open(tmp_path / "a.mkv", "w") as clip:
        stream = clip.add_stream("mpeg4", 25, width=128, height=64)
        clip.metadata["title"] = stream.metadata["title"] = "Cafe noir"
        clip.mux([*stream.encode(av.VideoFrame.from_ndarray(CARD)), *stream.encode()])
    content = (tmp_path / "a.mkv").read_bytes()
    assert content.count(b"Cafe") == 2
    assert len(list(read_frames(content.replace(b"Cafe", b"Caf\xe9")))) == 1


@pytest.mark.parametrize("pixel_format", ["yuv420p10le", "yuv444p", "yuvj420p"])
def test_other_pixel_formats(encode, tmp_path, pixel_format):
    path = encode(
        tmp_path / "a.mp4", [CARD], prepare=lambda stream: setattr(stream.codec_context, "pix_fmt", pixel_format)
    )
    (frame,) = read_frames(path)
    assert colours(frame.pixels()) == pytest.approx(QUARTERS, abs=8)
    assert frame.glance(2)[1, 1] > frame.glance(2)[1, 0] + 100
    assert grey_is_of_the_pixels(frame)


def test_frames_that_are_stored_from_the_bottom_up(encode, tmp_path):
    def prepare(stream):
        stream.codec_context.pix_fmt = "yuvj420p"

    (frame,) = read_frames(encode(tmp_path / "a.avi", [CARD], "amv", prepare=prepare))
    assert colours(frame.pixels()) == pytest.approx(QUARTERS, abs=8)
    assert grey_is_of_the_pixels(frame)


def test_interlaced_frames(encode, tmp_path):
    path = encode(tmp_path / "a.mp4", [CARD], prepare=lambda s: s.codec_context.options.update(flags="+ildct+ilme"))
    (frame,) = read_frames(path)
    assert colours(frame.pixels()) == pytest.approx(QUARTERS, abs=8)
    assert frame.glance(128).shape == (128, 128)


@pytest.mark.parametrize("suffix", ["mp4", "mkv"])
@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("turns", range(4))
def test_rotation_and_mirroring_are_applied(encode, tmp_path, suffix, turns, mirrored):
    stored = np.rot90(CARD[:, ::-1] if mirrored else CARD, -turns)
    path = tmp_path / f"a.{suffix}"
    encode(path, [stored] * 3, prepare=lambda stream: stream.set_display_rotation(90 * turns, hflip=mirrored))
    *_, frame = read_frames(path)
    assert (frame.size, frame.pixels().shape) == ((128, 64), CARD.shape)
    assert colours(frame.pixels()) == pytest.approx(QUARTERS, abs=8)
    assert grey_is_of_the_pixels(frame)


@pytest.mark.parametrize(
    ("aspect", "degrees", "size"), [(Fraction(3, 2), 0, (192, 64)), (Fraction(1, 2), 0, (128, 128)), (2, 90, (64, 256))]
)
def test_pixels_are_made_square(encode, tmp_path, aspect, degrees, size):
    def prepare(stream):
        stream.codec_context.sample_aspect_ratio = Fraction(aspect)
        stream.set_display_rotation(degrees)

    (frame,) = read_frames(encode(tmp_path / "a.mp4", [CARD], prepare=prepare))
    assert frame.size == frame.pixels().shape[1::-1] == size
    assert grey_is_of_the_pixels(frame)


@pytest.mark.parametrize("suffix", ["mp4", "mkv"])
@pytest.mark.parametrize("start", [0, 7])
def test_times_are_true_at_a_variable_rate(encode, tmp_path, suffix, start):
    seconds = np.array([0, 0.02, 0.04, 0.5, 0.51, 2, 2.1, 5])
    path = encode(tmp_path / f"a.{suffix}", noise(8), seconds=seconds + start)
    assert [frame.seconds for frame in read_frames(path)] == pytest.approx(seconds, abs=1e-3)


@pytest.mark.parametrize(
    ("name", "codec", "options"),
    [
        ("a.mp4", "h264", {"movflags": "faststart"}),
        ("a.mp4", "h264", {"movflags": "frag_keyframe+empty_moov"}),
        ("a.mkv", "h264", None),
        ("a.webm", "vp9", None),
        ("a.avi", "h264", None),
        ("a.wmv", "wmv2", None),
    ],
)
def test_a_clip_cut_short_gives_its_frames_and_then_says_so(encode, tmp_path, name, codec, options):
    whole = encode(tmp_path / name, noise(40), codec, options=options).read_bytes()
    assert len(list(read_frames(whole))) == 40
    frames, error = until_error(whole[: len(whole) * 6 // 10])
    assert 15 <= len(frames) < 30
    assert error == f"the clip is cut short after {frames[-1].seconds:.1f} s"


@pytest.mark.parametrize(("name", "codec"), [("a.flv", "h264"), ("a.mxf", "mpeg2video")])
def test_a_clip_that_ends_within_a_frame_is_damaged(encode, tmp_path, name, codec):
    whole = encode(tmp_path / name, noise(40), codec).read_bytes()
    frames, error = until_error(whole[: len(whole) * 6 // 10])
    assert (len(frames) >= 10, error.startswith("the clip is damaged")) == (True, True)


def test_a_clip_cut_short_before_its_index(encode, tmp_path):
    whole = encode(tmp_path / "a.mp4", noise(10)).read_bytes()
    assert until_error(whole[: len(whole) // 2]) == (
        [],
        "the clip is cut short before its index, without which no frame can be read",
    )


def test_a_live_recording_and_a_phones_trailer_are_not_damage(encode, tmp_path):
    assert len(list(read_frames(encode(tmp_path / "a.webm", noise(5), "vp9", options={"live": "1"})))) == 5
    assert len(list(read_frames(encode(tmp_path / "a.mp4", noise(5)).read_bytes() + b"\x7fSEFH trailer" * 9))) == 5


def test_reading_goes_on_after_damage(encode, tmp_path):
    content = bytearray(encode(tmp_path / "a.mp4", noise(40)).read_bytes())
    content[len(content) // 3 : len(content) // 2] = bytes(len(content) // 2 - len(content) // 3)
    frames, error = until_error(bytes(content))
    assert frames[-1].seconds == pytest.approx(39 / 25)
    assert error.startswith("the clip is damaged")


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.avi"])
def test_random_damage_is_never_more_than_a_media_error(encode, tmp_path, name):
    whole, rng, errors = encode(tmp_path / name, [CARD] * 6).read_bytes(), np.random.default_rng(0), 0
    for _ in range(80):
        content = np.frombuffer(whole, np.uint8)[: rng.choice([len(whole), rng.integers(1, len(whole))])].copy()
        content[rng.integers(len(content), size=6)] = rng.integers(256, size=6)
        try:
            times = [frame.seconds for frame in read_frames(content.tobytes()) if frame.glance(8).any()]
            assert times == sorted(set(times))
        except MediaError:
            errors += 1
    assert errors > 30


def test_random_damage_to_an_archived_clip_is_never_more_than_a_media_error(archived):
    whole, rng, read = np.fromfile(archived, np.uint8, 300_000), np.random.default_rng(0), 0
    for _ in range(15):
        content = whole[: rng.integers(1, len(whole))].copy()
        content[rng.integers(min(len(content), 8000), size=20)] = rng.integers(256, size=20)
        with suppress(MediaError):
            for frame in read_frames(content.tobytes()):
                read += frame.glance(8).any()
    assert read


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.avi"])
def test_a_cut_at_any_byte_of_the_frames_is_seen(encode, tmp_path, name):
    whole = encode(
        tmp_path / name, noise(2), options={"movflags": "faststart"} if name == "a.mp4" else None
    ).read_bytes()
    assert not is_cut_short(io.BytesIO(whole))
    assert all(is_cut_short(io.BytesIO(whole[:end])) for end in range(len(whole) - 1, len(whole) // 2, -1))


def test_a_part_of_over_4_gib_is_measured():
    assert is_cut_short(io.BytesIO(struct.pack(">I4sQ", 1, b"mdat", 2**40)))
    assert not is_cut_short(io.BytesIO(struct.pack(">I4sQ", 1, b"mdat", 16)))


def test_sound_with_or_without_a_cover_has_no_video_stream(tmp_path):
    for covered in False, True:
        with av.open(tmp_path / "song.mp4", "w") as song:
            audio = song.add_stream("aac", 48_000, layout="mono")
            if covered:
                cover = song.add_stream("mjpeg", width=128, height=64, pix_fmt="yuvj420p")
                cover.disposition = av.stream.Disposition.attached_pic
                song.mux([*cover.encode(av.VideoFrame.from_ndarray(CARD)), *cover.encode()])
            silence = av.AudioFrame.from_ndarray(np.zeros((1, 4800), np.float32), "fltp", "mono")
            silence.sample_rate = 48_000
            song.mux([*audio.encode(silence), *audio.encode()])
        assert until_error(tmp_path / "song.mp4") == ([], "the file has no video stream, only sound")


def test_nothing_is_fetched_or_followed(encode, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    encode(tmp_path / "real.mp4", [CARD])
    with socket.create_server(("127.0.0.1", 0)) as server:
        url = f"http://127.0.0.1:{server.getsockname()[1]}/a.mp4"
        assert "a URL" in until_error(url)[1]
        for name, text in [
            ("a.m3u8", f"#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{url}\n#EXT-X-ENDLIST\n"),
            ("a.mp4", "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\nreal.mp4\n#EXT-X-ENDLIST\n"),
            ("b.mp4", "ffconcat version 1.0\nfile real.mp4\n"),
            ("a.ts", "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\nreal.mp4\n#EXT-X-ENDLIST\n"),
            ("a.wmv", f"[Reference]\nRef1={url}\n"),
            ("notes.txt", "Some words.\n" * 400),
        ]:
            (tmp_path / name).write_text(text)
            assert "not a clip that partface reads" in until_error(name)[1]
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()
    assert until_error("concat:real.mp4|real.mp4") == ([], "no such file or folder")


def test_a_name_is_only_a_name(encode, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in "12:30 %03d.mp4", os.fsdecode(b"caf\xe9.avi"):
        encode(tmp_path / "a.mp4", [CARD]).rename(name)
        assert len(list(read_frames(name))) == 1


def test_other_things_are_refused_by_name(tmp_path):
    pillow_heif.from_pillow(Image.fromarray(CARD)).save(tmp_path / "photo.heic")
    os.mkfifo(tmp_path / "pipe.mp4")
    assert until_error(tmp_path / "photo.heic")[1] == "a picture, not a clip"
    assert until_error(tmp_path / "pipe.mp4")[1] == "a pipe or device, not an ordinary file"
    assert "camera RAW" in until_error(b"\0\0\0\x18ftypcrx " + bytes(50))[1]
    assert until_error(b"")[1] == "the file is empty"


def test_frames_past_the_limit_are_refused(tmp_path, encode):
    content = encode(
        tmp_path / "a.avi", [CARD], "mjpeg", prepare=lambda s: setattr(s.codec_context, "pix_fmt", "yuvj420p")
    )
    content = content.read_bytes().replace(struct.pack("<II", 128, 64), struct.pack("<II", 12_000, 9_000))
    content = content.replace(b"\x08" + struct.pack(">HH", 64, 128), b"\x08" + struct.pack(">HH", 9_000, 12_000))
    assert until_error(content) == ([], "its frames are damaged, or larger than the limit of 36 megapixels")

    def stretched(stream):
        stream.codec_context.sample_aspect_ratio = Fraction(200)

    wide = encode(tmp_path / "a.mp4", [np.zeros((480, 640, 3), np.uint8)], prepare=stretched)
    assert until_error(wide) == ([], "too large: 128,000 x 480, and a clip's limit is 36 megapixels")
