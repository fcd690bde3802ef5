"""The fonts that the Tamil generators sample from."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

from paarvai.synth.typeset import Font, get_packaged_fonts, list_fonts

OLD_SHAPES_FONT = "Lohit-Tamil-Classical"
# By name prefix. Fonts that imitate metal type are sampled more often than display fonts.
FONT_WEIGHTS = {
    "NotoSerif": 2,
    "FreeSerif": 3,
    "TAMu": 2.5,
    "TSCu_Times": 3,
    "Lohit": 2,
    "coiny": 0.3,
    "PostNoBills": 0.3,
    "TAMUni": 0.4,
    "TABUni": 0.5,
}
SLANTED_FONTS = ("Slanted", "Times", "Comic", "Maduram", "kavivanar", "Tamil021", "Tamil042", "Tamil150")
HANDWRITING_FONTS = ("kavivanar", "Comic", "Tamil150", "Tamil195", "Tamil021", "Thenee", "arima")
LEGACY_FONTS = ("TAMu", "TAMUni", "TABUni")  # these have Tamil glyphs at Latin code points, and a wrong ஔ


@dataclass(frozen=True)
class FontSet:
    tamil: list[Font]
    latin: list[Font]
    foreign: list[Font]

    @classmethod
    def load(cls, directory: Path) -> Self:
        """Load the training subsets of a `recipes.download_fonts` directory, with the packaged fonts."""
        noto, catamaran = (font.path for font in get_packaged_fonts())
        packaged = [Font(noto), Font(noto, 700), Font(noto, 300, 75), Font(noto, 800, 70)]
        packaged += [Font(catamaran), Font(catamaran, 700)]
        return cls(
            [*list_fonts(directory / "train"), *packaged],
            [*list_fonts(directory / "latin") * 2, *packaged],
            list_fonts(directory / "foreign"),
        )

    @property
    def tamil_weights(self) -> list[float]:
        return [
            next((weight for prefix, weight in FONT_WEIGHTS.items() if font.path.name.startswith(prefix)), 1)
            for font in self.tamil
        ]


def is_font_in(font: Font, names: tuple[str, ...]) -> bool:
    """Return whether the file name of `font` contains one of `names`."""
    return any(name in font.path.name for name in names)
