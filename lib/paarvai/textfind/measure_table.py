"""The description of each of the five measures, and the parameters that belong to it."""

from dataclasses import dataclass

from paarvai.textfind.parameters import PaperParameters


@dataclass(frozen=True)
class Measure:
    """`radius`, `bins`, `low` and `high` name fields of `PaperParameters`. Text lies between low and high."""

    symbol: str
    name: str
    formula: str  # LaTeX
    explanation: str
    radius: str
    bins: str | None = None
    low: str | None = None
    high: str | None = None

    def get_parameter_values(self, parameters: PaperParameters) -> tuple[int, ...]:
        """Return the values of all the parameters that this measure's map depends on."""
        return tuple(getattr(parameters, name) for name in ("working_side", self.radius, self.bins) if name)

    def get_threshold_band(self, parameters: PaperParameters) -> tuple[float, float]:
        """Return the lower and upper thresholds, in standard deviations; infinite where there is none."""
        return (
            getattr(parameters, self.low) if self.low else float("-inf"),
            getattr(parameters, self.high) if self.high else float("inf"),
        )


MEASURES = (
    Measure(
        "M1",
        "Variance",
        r"M_1 = \sum_{i=1}^{N} \left(H(i) - \bar{H}\right)^2",
        "How much the grey levels in a small disc differ from their mean. "
        "Text sits in the middle: a blank wall has none, and one hard edge has more.",
        radius="variance_radius",
        low="variance_low",
        high="variance_high",
    ),
    Measure(
        "M2",
        "Edge density",
        r"M_2 = \sum_{i=1}^{M} E(i)",
        "The strength of all the edges in the disc, added up. "
        "Letters pack many edges into a small space, so text scores high.",
        radius="density_radius",
        low="density_low",
    ),
    Measure(
        "M3",
        "Histogram change",
        r"M_3 = \sum_{i=1}^{8} \sum_{j=1}^{B} \left(H(j) - G_i(j)\right)^2",
        "How much the disc's grey-level histogram changes when the disc moves by one pixel. "
        "The mix of ink and paper holds steady across text, so text scores low and boundaries high.",
        radius="change_radius",
        bins="grey_bins",
        high="change_high",
    ),
    Measure(
        "M4",
        "Edge asymmetry",
        r"M_4 = \frac{1}{E} \sum_{\theta=0}^{\pi} \left(A(\theta) - A(\theta + \pi)\right)^2",
        "How far the edges facing one way outweigh those facing the opposite way. "
        "A pen stroke has two sides that cancel, so text scores low and the border of a page high.",
        radius="asymmetry_radius",
        bins="directions",
        high="asymmetry_high",
    ),
    Measure(
        "M5",
        "Edge concentration",
        r"M_5 = \sum_{\theta=0}^{2\pi} \left(A(\theta) - \bar{A}\right)^2",
        "How unevenly the edges are shared among the directions. "
        "Letters curve every way, so text scores lower than stripes, rails and other straight lines.",
        radius="concentration_radius",
        bins="directions",
        high="concentration_high",
    ),
)
