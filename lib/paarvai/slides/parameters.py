"""The parameters of each method. Their names are stored keys."""

from dataclasses import dataclass

from paarvai.core.parameters import Parameters, declare_parameter

COLOR_FILTERS = ("ellipse", "histogram", "none")


def _declare_weight(default: float, kind: str) -> float:
    description = f"How much the node of {kind} counts in the layout score."
    return declare_parameter(default, f"Weight of {kind}", description, low=0.0, high=1.0, step=0.05)


def _declare_threshold(default: float) -> float:
    description = 'Below this confidence the answer is "no match".'
    return declare_parameter(default, "Rejection threshold", description, low=0.0, high=1.0, step=0.01)


@dataclass(frozen=True)
class AutoParameters(Parameters):
    threshold: float = _declare_threshold(0.3)


@dataclass(frozen=True)
class PaperParameters(Parameters):
    bits: int = declare_parameter(
        7, "Bits a channel", "How finely colours are told apart (m).", low=3, high=8, step=1
    )
    bandwidth: float = declare_parameter(
        0.02, "Bandwidth", "The radius of the kernel in the rg plane (h).", low=0.005, high=0.1, step=0.005
    )
    colour_filter: str = declare_parameter(
        "ellipse", "Colour filter", "What is compared before layout. The histogram is the paper's baseline.",
        choices=COLOR_FILTERS,
    )  # fmt: skip
    peaks: bool = declare_parameter(
        False, "One ellipse per peak", "Describe each main colour by its own ellipse."
    )
    spread: bool = declare_parameter(
        False, "Spatial spread of colour", "Also compare where on the slide colour lies."
    )
    colour_threshold: float = declare_parameter(
        0.56,
        "Colour threshold Tc",
        "Slides further than this in colour are dropped.",
        low=0.0,
        high=1.0,
        step=0.01,
    )
    element_threshold: float = declare_parameter(
        20.0, "Element threshold Tv", "Two boxes match when their vectors are closer than this.",
        low=2.0, high=60.0, step=1.0, unit="px",
    )  # fmt: skip
    two_sided: bool = declare_parameter(
        True, "Count the photo's elements too",
        "Divide a node's matches by the elements of slide and photo. As published, only the slide's count.",
    )  # fmt: skip
    text: float = _declare_weight(1.0, "text lines")
    image: float = _declare_weight(0.5, "images")
    bullet: float = _declare_weight(0.2, "bullets")
    rule: float = _declare_weight(0.15, "horizontal lines")
    upright_rule: float = _declare_weight(0.1, "vertical lines")
    bar: float = _declare_weight(0.4, "horizontal bars with text")
    upright_text: float = _declare_weight(0.1, "vertical text lines")
    upright_bar: float = _declare_weight(0.1, "vertical bars with text")
    threshold: float = _declare_threshold(0.28)

    @property
    def weights(self) -> tuple[float, ...]:
        """The node weights w1 to w8."""
        return tuple(getattr(self, name) for name in NODES)


# The eight features f1 to f8, in the paper's order.
NODES = ("text", "image", "bullet", "rule", "upright_rule", "bar", "upright_text", "upright_bar")

MethodParameters = AutoParameters | PaperParameters
METHODS: dict[str, MethodParameters] = {"auto": AutoParameters(), "paper": PaperParameters()}
