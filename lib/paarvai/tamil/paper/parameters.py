"""Parameters of the `paper` method. Lengths are in x-heights (the height of ப), shown as "bodies"."""

from dataclasses import dataclass

from paarvai.core.parameters import Parameters, declare_parameter


@dataclass(frozen=True)
class PaperParameters(Parameters):
    literal_equalisation: bool = declare_parameter(
        False,
        "Equalise as the paper does",
        "Spreads the whole histogram evenly. A page is mostly paper, so half of the paper turns to ink.",
    )
    contrast_limit: float = declare_parameter(
        1.5,
        "Contrast limit",
        "The most by which equalising may stretch any range of greys. 1 changes nothing.",
        low=1.0,
        high=12.0,
        step=0.25,
        unit="×",
    )
    gabor_share: float = declare_parameter(
        0.3,
        "Gabor share",
        "How much of the picture is replaced by the filters' answer. 0 turns them off.",
        low=0.0,
        high=1.0,
        step=0.05,
    )
    wavelength: float = declare_parameter(
        0.32,
        "Wavelength λ",
        "The filters answer best to strokes half this wide.",
        low=0.15,
        high=1.0,
        step=0.01,
        unit="bodies",
    )
    spread: float = declare_parameter(
        0.25, "Spread σ", "The width of the Gaussian envelope.", low=0.1, high=0.8, step=0.01, unit="λ"
    )
    aspect: float = declare_parameter(
        0.7,
        "Aspect γ",
        "Below 1 the envelope is longer along the stroke, and bridges breaks in it.",
        low=0.3,
        high=1.5,
        step=0.05,
    )
    phase: float = declare_parameter(
        0.0, "Phase ψ", "0 finds strokes, and 90 their edges.", low=0.0, high=180.0, step=15.0, unit="°"
    )
    orientations: int = declare_parameter(
        4, "Orientations θ", "How many directions of stroke are looked for.", low=1, high=8, step=1
    )
    threshold: str = declare_parameter(
        "global",
        "Threshold",
        "One level for the page (Otsu's), or one that follows the darkest ink nearby.",
        choices=("global", "adaptive"),
    )
    threshold_shift: int = declare_parameter(
        0,
        "Threshold shift",
        "Up thins the ink, and down thickens it.",
        low=-80,
        high=80,
        step=2,
        unit="greys",
    )
    window: float = declare_parameter(
        2.0,
        "Adaptive window",
        "How far the adaptive threshold looks.",
        low=0.5,
        high=8.0,
        step=0.25,
        unit="bodies",
    )
    closing: float = declare_parameter(
        1.0, "Closing", "Ink this close joins into one region.", low=0.0, high=4.0, step=0.1, unit="bodies"
    )
    opening: float = declare_parameter(
        0.45, "Opening", "Regions lower than this are dropped.", low=0.0, high=2.0, step=0.05, unit="bodies"
    )
    deskew: bool = declare_parameter(True, "Deskew", "Turn the page until its lines are level.")
    join_gap: float = declare_parameter(
        0.2,
        "Join pieces within",
        "Pieces this close are tried as one broken glyph. Below 0, only dots are joined.",
        low=-0.05,
        high=0.8,
        step=0.05,
        unit="bodies",
    )
    cut_touching: bool = declare_parameter(
        True, "Cut touching glyphs", "Try cutting a piece that reads badly."
    )
    word_gap: float = declare_parameter(
        0.36,
        "Word gap",
        "A gap that passes the line's usual gap by this much is a space.",
        low=0.05,
        high=1.5,
        step=0.01,
        unit="bodies",
    )
