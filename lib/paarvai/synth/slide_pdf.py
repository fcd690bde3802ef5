"""A minimal writer of vector PDF slides. It uses the standard 14 fonts, which need no embedding."""

from collections.abc import Sequence

Color = tuple[float, float, float]  # red, green and blue, from 0 to 255

FONTS = ("Helvetica", "Helvetica-Bold", "Times-Roman", "Times-Bold", "Courier")


class SlidePage:
    """The content stream of one page. Coordinates are in points from the top-left corner."""

    def __init__(self, width: int = 720, height: int = 540, label: str = "") -> None:
        self.width, self.height, self.label = width, height, label
        self.operators: list[str] = []

    def draw_rectangle(self, left: float, top: float, right: float, bottom: float, color: Color) -> None:
        rectangle = f"{left:.1f} {self.height - bottom:.1f} {right - left:.1f} {bottom - top:.1f}"
        self.operators.append(f"{_format_color(color)} rg {rectangle} re f")

    def draw_line(self, points: Sequence[tuple[float, float]], width: float, color: Color) -> None:
        """Draw a polyline with round caps, so that two equal `points` give a dot."""
        path = " ".join(
            f"{x:.1f} {self.height - y:.1f} {'l' if i else 'm'}" for i, (x, y) in enumerate(points)
        )
        self.operators.append(f"{_format_color(color)} RG {width:.1f} w 1 J 1 j {path} S")

    def draw_text(
        self, x: float, y: float, text: str, size: float, color: Color, font: int = 0, vertical: bool = False
    ) -> None:
        """Draw `text` from (`x`, `y`) on its baseline, in `FONTS[font]`. `vertical` text runs upward."""
        matrix = f"{'0 1 -1 0' if vertical else '1 0 0 1'} {x:.1f} {self.height - y:.1f}"
        self.operators.append(
            f"BT {_format_color(color)} rg /F{font} {size:.1f} Tf {matrix} Tm {_format_string(text)} Tj ET"
        )


def write_pdf(pages: Sequence[SlidePage]) -> bytes:
    """Return a PDF 1.4 file of `pages`, with their page labels."""
    fonts = " ".join(
        f"/F{index} <</Type/Font/Subtype/Type1/BaseFont/{name}/Encoding/WinAnsiEncoding>>"
        for index, name in enumerate(FONTS)
    )
    labels = " ".join(
        f"{i} <</P {_format_string(page.label or str(i + 1))}>>" for i, page in enumerate(pages)
    )
    kids = " ".join(f"{4 + 2 * i} 0 R" for i in range(len(pages)))
    objects = [
        f"<</Type/Catalog/Pages 2 0 R/PageLabels <</Nums [{labels}]>>>>",
        f"<</Type/Pages/Count {len(pages)}/Kids [{kids}]>>",
        f"<</Font <<{fonts}>>>>",
    ]
    for page in pages:
        content, size = "\n".join(page.operators), f"{page.width} {page.height}"
        stream_number = len(objects) + 2
        objects += [
            f"<</Type/Page/Parent 2 0 R/Resources 3 0 R/MediaBox [0 0 {size}]/Contents {stream_number} 0 R>>",
            f"<</Length {len(content)}>>\nstream\n{content}\nendstream",
        ]
    body, xref = "%PDF-1.4\n", f"xref\n0 {len(objects) + 1}\n0000000000 65535 f \n"
    for object_number, content in enumerate(objects, 1):
        xref += f"{len(body):010} 00000 n \n"
        body += f"{object_number} 0 obj\n{content}\nendobj\n"
    trailer = f"trailer\n<</Size {len(objects) + 1}/Root 1 0 R>>\nstartxref\n{len(body)}\n%%EOF\n"
    return (body + xref + trailer).encode("ascii")


def _format_color(color: Color) -> str:
    return " ".join(f"{value / 255:.3f}" for value in color)


def _format_string(text: str) -> str:
    return f"<{text.encode('cp1252').hex()}>"
