from dataclasses import dataclass

import numpy as np
import pytest

from paarvai.core.bundle import Bundle
from paarvai.core.errors import InvalidInputError
from paarvai.core.parameters import Parameters, declare_parameter
from paarvai.core.shapes import Shape


@dataclass(frozen=True)
class DiscParameters(Parameters):
    radius: int = declare_parameter(3, "Radius", "Of the disc.", low=1, high=9)
    color_mode: str = declare_parameter("a", "Mode", "Which.", choices=("a", "b"), key="mode")


def test_parameters_use_defaults_for_missing_keys():
    assert DiscParameters.from_dict({"radius": 9}) == DiscParameters(9, "a")


def test_parameters_are_stored_under_their_declared_keys():
    assert DiscParameters(2, "b").to_dict() == {"radius": 2, "mode": "b"}
    assert DiscParameters.from_dict({"mode": "b"}).color_mode == "b"


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"radios": 2}, "Unknown parameter radios"),
        ({"radius": 10}, "not 10"),
        ({"radius": float("nan")}, "not nan"),
        ({"radius": "3"}, "from 1 to 9"),
        ({"mode": "c"}, "not 'c'"),
    ],
)
def test_parameters_reject_unknown_keys_and_invalid_values(values, message):
    with pytest.raises(InvalidInputError, match=message):
        DiscParameters.from_dict(values)


def test_bundle_round_trips_and_digest_depends_on_content(tmp_path):
    bundle = Bundle({"name": "அ"}, {"weights": np.eye(2, dtype=np.float32)})
    bundle.write(tmp_path / "model.npz")
    assert Bundle.read(tmp_path / "model.npz").compute_digest() == bundle.compute_digest()
    other = Bundle({"name": "அ"}, {"weights": np.ones((2, 2), np.float32)})
    assert other.compute_digest() != bundle.compute_digest()


def test_pack_rounds_to_hundredths_of_a_pixel():
    shape = Shape("stroke", "text", ((123456.784, -0.5), (2, 3)), radius=1.5, text="அ, b")
    expected = Shape("stroke", "text", ((123456.78, -0.5), (2, 3)), 1.5, "அ, b", shape.id)
    assert Shape.unpack(shape.pack()) == expected


@pytest.mark.parametrize("change", [{"points": "0 0 1"}, {"points": "a b"}, {"radius": "1"}, {"text": None}])
def test_unpack_rejects_invalid_values(change):
    with pytest.raises(InvalidInputError, match="Invalid shape"):
        Shape.unpack(Shape.from_box(0, 0, 1, 1, "text").pack() | change)


@pytest.mark.parametrize(
    ("kind", "points"),
    [
        ("ring", ((0, 0),)),
        ("box", ((0, 0),)),
        ("polygon", ((0, 0), (1, 1))),
        ("stroke", ((0, float("nan")),)),
        ("stroke", ((1e9, 0),)),
    ],
)
def test_shape_rejects_invalid_geometry(kind, points):
    with pytest.raises(InvalidInputError):
        Shape(kind, "text", points)
