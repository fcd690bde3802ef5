"""A PDF with one image on each page."""

import io
from collections.abc import Iterable

import pikepdf

from paarvai.formats.pdf_images import embed_image

PAGE_WIDTH = 720  # points


def write_image_pdf(images: Iterable[bytes]) -> bytes:
    """Return a PDF whose pages are the encoded `images`, each PAGE_WIDTH wide. JPEG is not recompressed."""
    with pikepdf.new() as document, io.BytesIO() as output:
        for content in images:
            image = embed_image(document, content, 0)
            height = PAGE_WIDTH * int(image.Height) / int(image.Width)
            page = document.add_blank_page(page_size=(PAGE_WIDTH, height))
            page.Resources = pikepdf.Dictionary(XObject=pikepdf.Dictionary(Image=image))
            page.Contents = document.make_stream(f"{PAGE_WIDTH} 0 0 {height:.2f} 0 0 cm /Image Do".encode())
        document.save(output, deterministic_id=True)
        return output.getvalue()
