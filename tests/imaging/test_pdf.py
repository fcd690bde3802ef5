import threading
from concurrent.futures import ThreadPoolExecutor

import pikepdf
import psutil
import pytest

from paarvai.core.errors import InputTooLargeError, InvalidInputError
from paarvai.imaging import pdf
from paarvai.imaging.decode import decode, decode_stored_page, read_page_sizes, validate_source
from paarvai.imaging.pages import iterate_labeled_pages
from tests.imaging.sample_pdfs import add_text_field, build_pdf, encode_exponential_pdf, encode_pdf


@pytest.mark.parametrize(
    ("limit", "value", "expected"),
    [("MAX_CPU_SECONDS", 0.3, "0.3 CPU seconds"), ("MAX_MEMORY_BYTES", 150_000_000, "150 MB of memory")],
)
def test_page_past_limit_is_named_and_next_page_renders(monkeypatch, limit, value, expected):
    monkeypatch.setattr(pdf, limit, value)
    content, errors = encode_exponential_pdf(), []
    assert len(validate_source(content)) == 2
    (blank, _), (black, label) = iterate_labeled_pages(content, None, 100, errors.append)
    assert (blank.shape, blank.min(), black.max(), label) == ((50, 100, 3), 255, 0, "2")
    assert isinstance(errors[0], InputTooLargeError)
    assert str(errors[0]) == f"page 1 needs more than the limit of {expected}"


def test_page_past_limit_is_not_rendered_again(monkeypatch, tmp_path):
    (path := tmp_path / "a.pdf").write_bytes(encode_exponential_pdf())
    monkeypatch.setattr(pdf, "MAX_CPU_SECONDS", 0.1)
    for long_side in (None, 100):
        with pytest.raises(InputTooLargeError, match="page 1 needs more"):
            decode(path, 0, long_side)
        monkeypatch.setattr(pdf, "_acquire_worker", None)


def test_busy_worker_does_not_block_other_requests_and_its_crash_is_reported(monkeypatch):
    content, workers, acquire_worker = encode_exponential_pdf(), [], pdf._acquire_worker
    is_started = threading.Event()

    def record_worker():
        workers.append(worker := acquire_worker())
        is_started.set()
        return worker

    monkeypatch.setattr(pdf, "_acquire_worker", record_worker)
    with ThreadPoolExecutor() as executor:
        slow_request = executor.submit(decode, content, 0)
        assert is_started.wait(60)
        assert decode(content, 1, 100).max() == 0
        assert not slow_request.done()
        workers[0].kill()
        with pytest.raises(InvalidInputError, match="page 1 crashed the PDF decoder"):
            slow_request.result()


def test_worker_is_reused_and_holds_no_file_open(tmp_path):
    (path := tmp_path / "a.pdf").write_bytes(encode_pdf(build_pdf(b"")))
    pdf.stop_idle_workers()
    decode(path, 0, 50)
    [worker] = pdf._idle_workers
    decode(path, 0, 50)
    assert pdf._idle_workers == [worker]
    assert str(path) not in [file.path for file in psutil.Process(worker.pid).open_files()]


@pytest.mark.parametrize(
    "object_streams", [pikepdf.ObjectStreamMode.disable, pikepdf.ObjectStreamMode.generate]
)
def test_user_unit_scales_page_except_for_stored_size(tmp_path, object_streams):
    document, path = build_pdf(b"", b""), tmp_path / "a.pdf"
    document.pages[1].UserUnit = 2
    document.save(path, min_version="1.6", object_stream_mode=object_streams)
    assert read_page_sizes(path) == [(1200, 600), (2400, 1200)]
    assert decode(path, 1).shape == (1200, 2400, 3)
    assert decode_stored_page(path, 1, 2, (1200, 600)).shape == (600, 1200, 3)


def test_form_field_value_is_rendered_without_highlight():
    add_text_field(document := build_pdf(b""))
    image = decode(encode_pdf(document), 0, 288)
    assert image[:72, :144].min() == 0 and image[5, 135].tolist() == [255, 255, 255]


def test_encrypted_pdf_is_reported():
    with pytest.raises(InvalidInputError, match="encrypted"):
        decode(encode_pdf(build_pdf(b""), encryption=pikepdf.Encryption(user="secret", owner="secret")))
