"""Download the fonts that the Tamil recipes and benchmarks use into a directory outside the repository.

python -m recipes.download_fonts FONTS

Requires Debian's `apt-get` and `dpkg`, and `npm`. FONTS receives `train/` (Tamil), `latin/` and `foreign/`
(other scripts) for training, and `unseen/` and `unseen-foreign/`, which no model is trained on.
"""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from fontTools.ttLib import TTFont

# Subdirectory → Debian package → glob patterns of font patterns.
DEBIAN = {
    "train": {
        "fonts-freefont-ttf": "FreeSerif",
        "fonts-lohit-taml": "Lohit-Tamil",
        "fonts-lohit-taml-classical": "Lohit-Tamil-Classical",
        "fonts-noto-core": "NotoSerifTamil-* NotoSerifTamilSlanted-*",
        "fonts-samyak-taml": "Samyak-Tamil",
        "fonts-taml-tamu": "TAMu_*",
        "fonts-taml-tscu": "TSCu_Comic TSCu_Paranar TSCu_paranarb TSCu_Times",
    },
    "latin": {
        "fonts-oldstandard": "OldStandard-*",
        "fonts-urw-base35": "C059-Roman C059-Bold NimbusRoman-Regular NimbusRoman-Italic NimbusSans-Regular "
        "P052-Roman NimbusSans-Bold NimbusSansNarrow-Bold NimbusMonoPS-Bold URWGothic-Demi",
        "fonts-dejavu-core": "DejaVuSans DejaVuSansMono",
    },
    "foreign": {
        "fonts-droid-fallback": "DroidSansFallbackFull",
        "fonts-noto-core": "NotoS*Malayalam-* NotoS*Sinhala-* NotoSansTelugu-Regular NotoSerifTelugu-Bold "
        "NotoSansKannada-Bold NotoSerifKannada-Regular NotoSansDevanagari-Bold NotoSerifDevanagari-Regular "
        "NotoSansBengali-Regular NotoSansOriya-Regular NotoSansThai-Bold NotoSerifThai-Regular "
        "NotoNaskhArabic-Regular NotoSansArabic-Bold NotoSansGeorgian-Regular NotoSerif-Regular",
    },
    "unseen-foreign": {
        "fonts-lklug-sinhala": "lklug",
        "fonts-lohit-deva": "Lohit-Devanagari",
        "fonts-lohit-knda": "Lohit-Kannada",
        "fonts-lohit-mlym": "Lohit-Malayalam",
        "fonts-lohit-telu": "Lohit-Telugu",
        "fonts-noto-core": "NotoSansGujarati-Regular NotoSansHebrew-Regular NotoSansMyanmar-Regular",
    },
    "unseen": {"fonts-meera-inimai": "MeeraInimai-Regular"},
}
# Subdirectory → @fontsource package → font weights.
FONTSOURCE: dict[str, dict[str, tuple[int, ...]]] = {
    "train": {
        "anek-tamil": (400, 600),
        "arima": (400, 700),
        "baloo-thambi-2": (400, 600),
        "coiny": (400,),
        "karla-tamil-upright": (400, 700),
        "kavivanar": (400,),
        "mukta-malar": (300, 400, 700),
        "pavanam": (400,),
    },
    "unseen": {"hind-madurai": (400, 600)},
}


def download_debian_fonts(package: str, patterns: str, output_directory: Path) -> None:
    with tempfile.TemporaryDirectory() as temporary:
        subprocess.run(["apt-get", "download", package], cwd=temporary, check=True, stdout=sys.stderr)
        subprocess.run(["dpkg", "-x", next(Path(temporary).glob("*.deb")), temporary], check=True)
        for pattern in patterns.split():
            for file in Path(temporary).rglob(f"{pattern}.[ot]tf"):
                shutil.copy(file, output_directory)


def download_fontsource_fonts(
    family: str, weights: tuple[int, ...], output_directory: Path, subset: str = "tamil"
) -> None:
    with tempfile.TemporaryDirectory() as temporary:
        subprocess.run(
            ["npm", "pack", "--silent", f"@fontsource/{family}"], cwd=temporary, check=True, stdout=sys.stderr
        )
        shutil.unpack_archive(next(Path(temporary).glob("*.tgz")), temporary, filter="data")
        for name in (f"{family}-{subset}-{weight}" for weight in weights):
            font = TTFont(Path(temporary, "package", "files", f"{name}-normal.woff2"))
            font.flavor = None  # HarfBuzz cannot read WOFF2
            font.save(output_directory / f"{name}.ttf")


def download_fonts(directory: Path) -> None:
    for name, packages in DEBIAN.items():
        (directory / name).mkdir(parents=True, exist_ok=True)
        for package, patterns in packages.items():
            download_debian_fonts(package, patterns, directory / name)
        for family, weights in FONTSOURCE.get(name, {}).items():
            download_fontsource_fonts(family, weights, directory / name)


if __name__ == "__main__":
    download_fonts(Path(sys.argv[1]))
