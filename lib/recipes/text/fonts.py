"""Download the fonts that pretraining the detector needs: `python -m recipes.text.fonts FONTS`.

It adds `display/` and `handwriting/` to the directories of `recipes.download_fonts`, and needs the same
tools.
"""

import sys
from pathlib import Path

from recipes.download_fonts import download_fonts, download_fontsource_fonts

REGULAR, REGULAR_AND_BOLD, BOLD = (400,), (400, 700), (700,)
# By directory, then by weights: the @fontsource families.
FAMILIES = {
    "display": {
        REGULAR: "abril-fatface alfa-slab-one anton bebas-neue im-fell-english lobster pacifico "
        "permanent-marker share-tech-mono special-elite vt323",
        REGULAR_AND_BOLD: "barlow-condensed cinzel eb-garamond montserrat oswald playfair-display",
    },
    "handwriting": {
        REGULAR: "cedarville-cursive great-vibes herr-von-muellerhoff homemade-apple indie-flower "
        "medievalsharp reenie-beanie sacramento shadows-into-light unifrakturmaguntia",
        REGULAR_AND_BOLD: "caveat dancing-script",
        BOLD: "unifrakturcook",
    },
}


def download_detector_fonts(directory: Path) -> None:
    download_fonts(directory)
    for name, groups in FAMILIES.items():
        (directory / name).mkdir(exist_ok=True)
        for weights, families in groups.items():
            for family in families.split():
                download_fontsource_fonts(family, weights, directory / name, subset="latin")


if __name__ == "__main__":
    download_detector_fonts(Path(sys.argv[1]))
