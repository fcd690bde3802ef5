"""Time `paarvai import text` on large valid input, and on input past a limit."""

import struct
import sys
import tempfile
import zipfile
import zlib
from pathlib import Path

import pypdfium2
from PIL import Image

from paarvai.core import limits
from tests.benchmarks.importing import time_command
from tests.benchmarks.tables import print_table


def write_png_header(file, side):
    Image.new("1", (1, 1)).save(file)
    content = bytearray(file.read_bytes())
    content[16:24] = struct.pack(">II", side, side)
    content[29:33] = struct.pack(">I", zlib.crc32(content[12:29]))
    file.write_bytes(content)


def write_pdf(file, page_count):
    with pypdfium2.PdfDocument.new() as document:
        for _ in range(page_count):
            document.new_page(420, 595).close()
        document.save(file)


def write_tiff(file, page_count):
    """Pages of one pixel. Pillow would take minutes to append so many."""
    tags = {256: 1, 257: 1, 258: 8, 262: 1, 273: 0, 279: 1}
    page = struct.pack("<H", len(tags)) + b"".join(struct.pack("<HHII", t, 4, 1, v) for t, v in tags.items())
    links = [8 + index * (len(page) + 4) for index in range(1, page_count)] + [0]
    file.write_bytes(b"II*\0\x08\0\0\0" + b"".join(page + struct.pack("<I", link) for link in links))


def write_sparse_file(file, size):
    with file.open("wb") as stream:
        stream.truncate(size)


def write_zip_header(file, size):
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("a.png", b"")
        archive.infolist()[0].file_size = size


def write_photo(file, size):
    Image.linear_gradient("L").convert("RGB").resize(size, Image.Resampling.NEAREST).save(file)


def write_icdar(file, dimensions):
    row_count, text_length = dimensions
    file.write_text(f"20,30,60,30,60,50,20,50,{'a' * text_length}\n" * row_count)


CASES = {
    "A 108-megapixel JPEG": ("a.jpg", write_photo, (12_000, 9_000), True),
    "A PDF of 2,000 pages": ("a.pdf", write_pdf, 2_000, True),
    "A TIFF of 2,000 pages": ("a.tif", write_tiff, 2_000, True),
    "A PNG of 1,600 megapixels": ("a.png", write_png_header, 40_000, False),
    "A PDF of 20,000 pages": ("a.pdf", write_pdf, 20_000, False),
    "A TIFF of 100,000 pages": ("a.tif", write_tiff, 100_000, False),
    "A file of over 2 GB": ("a.tif", write_sparse_file, limits.MAX_FILE_BYTES + 1, False),
    "A label file of over 250 MB": ("a.json", write_sparse_file, limits.MAX_LABEL_FILE_BYTES + 1, False),
    "An ICDAR file of 1.6 million rows": ("gt_a.txt", write_icdar, (1_600_000, 5), False),
    "A transcription of 50 MB": ("gt_a.txt", write_icdar, (1, 50_000_000), False),
    "A small zip that unpacks to 100 GB": ("a.zip", write_zip_header, 10**11, False),
}


def measure_case(title, file_name, write_file, size, is_valid):
    with tempfile.TemporaryDirectory() as root:
        write_file(Path(root, file_name), size)
        wall, cpu, process = time_command(
            "import", "text", Path(root, file_name), "--store", Path(root, "store")
        )
    if process.returncode and "limit" not in process.stderr:
        sys.exit(process.stderr)
    outcome, target = (
        "Refused" if process.returncode else "Accepted",
        "Accepted" if is_valid else "Refused in 1 s",
    )
    return title, outcome, f"{wall:.2f}", f"{cpu:.2f}", target


def main():
    rows = [measure_case(title, *case) for title, case in CASES.items()]
    print_table(("Input", "Outcome", "Wall, s", "CPU, s", "Target"), rows)


if __name__ == "__main__":
    main()
