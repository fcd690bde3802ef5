"""Parameters are declared once; widgets, stored models and validation all read that declaration."""

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any, Self

from paarvai.core.errors import InvalidInputError


@dataclass(frozen=True)
class ParameterSpec:
    """The declaration of a number from `low` to `high` inclusive, a boolean, or one of `choices`.

    Attributes:
        label: The name shown to the user.
        key: The name under which the value is stored, where that is not the attribute's name.
    """

    label: str
    description: str
    low: float | None = None
    high: float | None = None
    step: float | None = None
    unit: str = ""
    choices: tuple[Any, ...] = ()
    key: str = ""

    def validate_value(self, value: Any) -> None:
        """Raise InvalidInputError unless `value` is among the choices or within the range."""
        if self.choices and value not in self.choices:
            raise InvalidInputError(f"{self.label} must be one of {self.choices}, not {value!r}.")
        if self.low is None or self.high is None:
            return
        if not (isinstance(value, Real) and self.low <= float(value) <= self.high):
            raise InvalidInputError(f"{self.label} must be from {self.low} to {self.high}, not {value}.")


def declare_parameter(default: Any, label: str, description: str, **options: Any) -> Any:
    """Return a field of a `Parameters` dataclass. `options` are the optional fields of `ParameterSpec`."""
    return dataclasses.field(default=default, metadata={"spec": ParameterSpec(label, description, **options)})


@dataclass(frozen=True)
class Parameters:
    """The base of the frozen dataclasses whose fields are made by `declare_parameter`."""

    def __post_init__(self) -> None:
        for name, spec in self.get_specs().items():
            spec.validate_value(getattr(self, name))

    @classmethod
    def get_specs(cls) -> dict[str, ParameterSpec]:
        """Return the declarations by attribute name."""
        return {field.name: field.metadata["spec"] for field in dataclasses.fields(cls)}

    @classmethod
    def from_dict(cls, values: Mapping[str, Any]) -> Self:
        """Return the parameters stored in `values`. A missing key takes its default.

        Raises:
            InvalidInputError: If a key is unknown or a value is out of range.
        """
        names_by_key = {spec.key or name: name for name, spec in cls.get_specs().items()}
        if unknown_keys := sorted(values.keys() - names_by_key.keys()):
            raise InvalidInputError(
                f"Unknown parameter {', '.join(unknown_keys)}. The parameters are {', '.join(names_by_key)}."
            )
        return cls(**{names_by_key[key]: value for key, value in values.items()})

    def to_dict(self) -> dict[str, Any]:
        """Return the values by stored key."""
        return {spec.key or name: getattr(self, name) for name, spec in self.get_specs().items()}

    def replace(self, **changes: Any) -> Self:
        """Return a validated copy with `changes`, which are given by attribute name."""
        return dataclasses.replace(self, **changes)
