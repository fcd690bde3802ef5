"""`auto` models of release 0.1.0, whose adapter now runs on the new detector."""

from pathlib import Path

import pytest

from paarvai import textfind
from paarvai.core.bundle import Bundle
from paarvai.core.errors import InvalidInputError

LEGACY_VERSION = Path(__file__).parents[1] / "workspace/format-1-full/workspace/models/89d25621e400aaac"


@pytest.mark.parametrize("file_name", ["model.npz", "held-out.npz"])
def test_legacy_adapter_keeps_its_wide_margins_and_asks_for_retraining(get_example, file_name):
    model = textfind.from_bundle(textfind.from_bundle(Bundle.read(LEGACY_VERSION / file_name)).to_bundle())
    image = get_example(0, 384).image
    assert (model.parameters.working_side, model.parameters.threshold) == (384, 0.45)
    assert model.find(image).mask().sum() > 2 * textfind.find(image).mask().sum()
    assert model.requires_retraining
    with pytest.raises(InvalidInputError, match="Train it again"):
        textfind.export_onnx(model)


def test_legacy_model_without_an_adapter_is_the_pretrained_one():
    legacy = Bundle.read(LEGACY_VERSION / "model.npz")
    arrays = {name: values for name, values in legacy.arrays.items() if name.startswith(("judge", "texture"))}
    model = textfind.from_bundle(Bundle(legacy.settings, arrays))
    assert textfind.is_pretrained(model)
    assert not model.requires_retraining
