"""The stored form of a model version's out-of-fold predictions, by sample key.

A key contains the id of the sample's item, so that emptying the trash can find the item's predictions.
"""

from typing import Any

import numpy as np

from paarvai.core.bundle import Bundle


def pack_predictions(predictions: dict[str, Any]) -> Bundle:
    """Store `bytes` values as uint8 arrays, and all others as JSON."""
    binary = {key: value for key, value in predictions.items() if isinstance(value, bytes)}
    values = {key: value for key, value in predictions.items() if key not in binary}
    arrays = {
        f"binary_{index}": np.frombuffer(value, np.uint8) for index, value in enumerate(binary.values())
    }
    return Bundle({"values": values, "binary_keys": list(binary)}, arrays)


def unpack_predictions(bundle: Bundle) -> dict[str, Any]:
    """Invert `pack_predictions`."""
    keys = bundle.settings["binary_keys"]
    binary = {key: bundle.arrays[f"binary_{index}"].tobytes() for index, key in enumerate(keys)}
    return bundle.settings["values"] | binary
