"""Opening an `auto` model of release 0.1.0, which was a frozen detector and an optional adapter."""

from paarvai.core.bundle import Bundle
from paarvai.textfind.adapter import LAYOUT_INPUT_COUNT


def is_legacy_bundle(bundle: Bundle) -> bool:
    return "judge.0" in bundle.arrays


def migrate_bundle(legacy: Bundle, pretrained: Bundle) -> Bundle:
    """Return the `pretrained` detector with the parameters and the adapter of `legacy`.

    The adapter's layout inputs depend only on the image and a probability map, so they carry over. Its other
    inputs, if any, were centered features of the old detector, and are fixed at 0.
    """
    arrays = {
        name: values for name, values in legacy.arrays.items() if name.startswith(("correction.", "strength"))
    }
    if arrays:
        arrays["correction.0"] = arrays["correction.0"][
            [*range(LAYOUT_INPUT_COUNT), -1]
        ]  # the last row is the bias
    settings = {key: legacy.settings[key] for key in ("parameters", "loss_curve")}
    return Bundle(pretrained.settings | settings, pretrained.arrays | arrays)
