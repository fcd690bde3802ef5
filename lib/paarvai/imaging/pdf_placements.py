"""Where a PDF page places other pages. Imposition tools embed each of them as a form XObject."""

import io
from contextlib import suppress
from pathlib import Path
from typing import Any

from paarvai.core.shapes import Box

MAX_CONTENT_BYTES = 4096  # as stored; a page that only places other pages has little content of its own


def read_form_boxes(source: Path | bytes, page_index: int) -> list[Box]:
    """Return the boxes of the forms that a page draws, in fractions of the displayed page.

    The result is empty if the page has much content of its own, or is malformed.
    """
    import pikepdf  # slow to import, and needed only for pages with the proportions of paper

    with (
        suppress(pikepdf.PdfError, pikepdf.PasswordError, AttributeError, LookupError, TypeError, ValueError),
        pikepdf.open(io.BytesIO(source) if isinstance(source, bytes) else source) as document,
    ):
        page = document.pages[page_index]
        streams = page.Contents if isinstance(page.Contents, pikepdf.Array) else [page.Contents]
        if sum(int(stream.Length) for stream in streams) > MAX_CONTENT_BYTES:
            return []
        rotation = pikepdf.Matrix().rotated(-int(page.obj.get("/Rotate", 0)))
        bounds = rotation.transform(pikepdf.Rectangle(page.cropbox))
        stack, rectangles = [rotation], []
        for instruction in pikepdf.parse_content_stream(page, "q Q cm Do"):
            match str(instruction.operator):
                case "q":
                    stack.append(stack[-1])
                case "Q":
                    stack.pop()
                case "cm":
                    stack[-1] = pikepdf.Matrix(*map(float, instruction.operands)) @ stack[-1]
                case "Do":
                    form: Any = page.Resources.XObject[str(instruction.operands[0])]
                    if form.Subtype == "/Form":
                        matrix = pikepdf.Matrix(form.Matrix) if "/Matrix" in form else pikepdf.Matrix()
                        box: pikepdf.Rectangle = pikepdf.Rectangle(form.BBox)
                        rectangles.append((matrix @ stack[-1]).transform(box))
        # Clipped to the page, so a form that runs off it no longer has the proportions of a slide.
        return [
            (
                max(rectangle.llx - bounds.llx, 0) / bounds.width,
                max(bounds.ury - rectangle.ury, 0) / bounds.height,
                min(rectangle.urx - bounds.llx, bounds.width) / bounds.width,
                min(bounds.ury - rectangle.lly, bounds.height) / bounds.height,
            )
            for rectangle in rectangles
            if bounds.width and bounds.height
        ]
    return []
