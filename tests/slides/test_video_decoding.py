import struct
import tracemalloc
from itertools import pairwise

import numpy as np
import pytest

from paarvai import slides
from paarvai.core.errors import InvalidInputError
from paarvai.imaging.decode import decode
from paarvai.imaging.encode import encode_jpeg
from paarvai.imaging.video import probe_video, read_frame_at, sample_frames, write_video
from paarvai.imaging.video_containers import PatchedFile, inspect_container
from tests.slide_samples import get_photo, get_repository


def make_gray(level, shape=(48, 64, 3)):
    return np.full(shape, level, np.uint8)


def write_matroska(directory, streams, seconds):
    """Write Motion JPEG `streams`, each a list of times and RGB frames, in a file that lasts `seconds`."""

    def encode_element(hex_id, *children):
        content = b"".join(child.to_bytes(4) if isinstance(child, int) else child for child in children)
        return bytes.fromhex(hex_id) + (1 << 56 | len(content)).to_bytes(8) + content

    tracks, clusters = [], []
    for number, frames in enumerate(streams, 1):
        height, width = frames[0][1].shape[:2]
        size = encode_element("e0", encode_element("b0", width), encode_element("ba", height))
        fields = {"d7": number, "83": 1, "86": b"V_MJPEG", "23e383": 40_000_000}  # the last is 25 per second
        tracks.append(encode_element("ae", *(encode_element(*field) for field in fields.items()), size))
        for time, frame in frames:
            block = encode_element("a3", bytes([0x80 | number, 0, 0, 0x80]), encode_jpeg(frame.copy()))
            clusters.append(
                (time, encode_element("1f43b675", encode_element("e7", round(1000 * time)), block))
            )
    info = encode_element("1549a966", encode_element("4489", struct.pack(">d", 1000 * seconds)))
    body = info, encode_element("1654ae6b", *tracks), *(cluster for _, cluster in sorted(clusters))
    header = encode_element("1a45dfa3", encode_element("4282", b"matroska"))
    (path := directory / "video.mkv").write_bytes(header + encode_element("18538067", *body))
    return path


@pytest.fixture
def ramp_video(tmp_path):
    """Eight seconds at 25 frames per second; frame n has gray level n."""
    path = tmp_path / "நிறம் 1%d.avi"
    write_video(path, (np.full((240, 320, 3), level, np.uint8) for level in range(200)), (320, 240), 25)
    return path


def test_sample_frames_uses_constant_memory(ramp_video):
    tracemalloc.start()
    samples = np.array(
        [(frame.start, frame.end, frame.decoded[0, 0, 1]) for frame in sample_frames(ramp_video, 0.2)]
    )
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak_bytes < 6 * 320 * 240 * 3
    boundaries = [0, *(index / 5 - 0.08 for index in range(1, 40)), 8]  # midway between the sampled frames
    assert np.allclose(samples[:, :2], list(pairwise(boundaries)))
    assert np.allclose(samples[:, 2], range(0, 200, 5), atol=5)
    assert (probe_video(ramp_video).seconds, probe_video(ramp_video).size) == (8, (320, 240))
    assert read_frame_at(ramp_video, 4).mean() == pytest.approx(100, abs=5)


def test_sample_frames_keeps_frames_before_pauses_and_at_end(tmp_path):
    times = [0, 0.04, 0.08, 10, 10.04]
    path = write_matroska(tmp_path, [[(time, make_gray(50 * index)) for index, time in enumerate(times)]], 30)
    frames = list(sample_frames(path, 0.25))
    assert [frame.start for frame in frames] == pytest.approx([0, 0.08, 10, 10.04])
    assert [frame.decoded.mean() for frame in frames] == pytest.approx([0, 100, 150, 200], abs=3)
    assert frames[-1].end == pytest.approx(30, abs=0.05)


def test_read_frame_at_follows_timestamps_with_offset_and_variable_rate(tmp_path):
    times = [6, 6.04, 6.08, 20, 20.04, 50]
    path = write_matroska(tmp_path, [[(time, make_gray(40 * index)) for index, time in enumerate(times)]], 60)
    levels = [read_frame_at(path, seconds).mean() for seconds in (0, 6.05, 19, 20.02, 49, 59)]
    assert levels == pytest.approx([0, 40, 80, 120, 160, 200], abs=3)


def test_timeline_finds_mirrored_slides_in_late_second_stream(tmp_path):
    photos = [decode(get_photo(0, page))[:, ::-1] for page in (6, 7)]
    camera = [(time, make_gray(90, photos[0].shape)) for time in (0, 6, 10)]
    path = write_matroska(tmp_path, [camera, [(6, photos[0]), (10, photos[1])]], 20)
    spans = slides.timeline(path, get_repository())
    assert [(span.start, span.location and span.location.page) for span in spans] == [
        (0, None),
        (6, 6),
        (10, 7),
    ]
    assert spans[-1].end == pytest.approx(20, abs=0.05)


def test_truncated_file_is_not_extended_to_its_declared_duration(tmp_path):
    path = write_matroska(tmp_path, [[(time / 2, make_gray(time)) for time in range(40)]], 20)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    assert max(frame.end for frame in sample_frames(path, 0.25)) < 11


def test_mp4_track_patch_hides_track(tmp_path):
    write_video(path := tmp_path / "a.mp4", [make_gray(0)] * 50, (64, 48), 25)
    info = inspect_container(path, "video/mp4")
    assert (info.seconds, info.is_complete, len(info.track_patches)) == (2, True, 1)
    with PatchedFile(path, info.track_patches) as file:
        assert file.read() == path.read_bytes().replace(b"trak", b"free")


def test_probe_video_rejects_other_files(ramp_video):
    playlist = f"ffconcat version 1.0\nfile '{ramp_video.name}'\n".encode()
    for content in (b"", playlist, get_photo(0, 1), ramp_video.read_bytes()[:100]):
        (path := ramp_video.with_name("bad.mp4")).write_bytes(content)
        with pytest.raises(InvalidInputError, match="video"):
            probe_video(path)
