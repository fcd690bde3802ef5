"""Widgets generated from parameter specifications."""

from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import streamlit as st

from paarvai.core.errors import InvalidInputError
from paarvai.core.parameters import Parameters, ParameterSpec
from paarvai.ui.session import set_query_parameter


def get_edited_parameters[ParametersT: Parameters](saved: ParametersT, key: str) -> ParametersT:
    """Return `saved` with this tab's edits under `key`, whether or not their widgets are rendered.

    The edits are also written to the URL, as in `paper.threshold=0.4`, so that a link restores them.
    """
    prefix = type(saved).__name__.removesuffix("Parameters").lower()
    if f"query-parsed-{prefix}" not in st.session_state:
        st.session_state[f"query-parsed-{prefix}"] = True
        st.session_state[f"edits-{key}"] = _parse_query_overrides(saved, prefix)
    edited = saved.replace(**st.session_state.get(f"edits-{key}", {}))
    for name, value in edited.to_dict().items():
        if value != getattr(saved, name):
            set_query_parameter(f"{prefix}.{name}", str(value))
        else:
            st.query_params.pop(f"{prefix}.{name}", None)
    return edited


def render_parameter_widgets(
    saved: Parameters, key: str, names: Iterable[str] | None = None, show_labels: bool = True
) -> None:
    """Render a widget for each parameter in `names`, or for all. `key` must identify the saved model."""
    edited, specs = get_edited_parameters(saved, key), saved.get_specs()
    for name in names or specs:
        _render_widget(specs[name], getattr(edited, name), key, name, show_labels)


def reset_parameters(key: str) -> None:
    """Discard this tab's edits under `key`."""
    st.session_state.pop(f"edits-{key}", None)


def _parse_query_overrides(saved: Parameters, prefix: str) -> dict[str, Any]:
    """Return the parameter values in the URL. Invalid ones are ignored."""
    overrides = {}
    for name, default in type(saved)().to_dict().items():
        with suppress(KeyError, ValueError, InvalidInputError):
            text = st.query_params[f"{prefix}.{name}"]
            value = {"True": True, "False": False}[text] if isinstance(default, bool) else type(default)(text)
            overrides[name] = getattr(saved.replace(**{name: value}), name)
    return overrides


def _render_widget(spec: ParameterSpec, value: Any, key: str, name: str, show_label: bool) -> None:
    widget_key = f"{key}-{name}"

    def record_edit() -> None:
        st.session_state.setdefault(f"edits-{key}", {})[name] = st.session_state[widget_key]

    label = f"{spec.label} ({spec.unit})" if spec.unit else spec.label
    options: dict[str, Any] = {"key": widget_key, "help": spec.description, "on_change": record_edit}
    options["label_visibility"] = "visible" if show_label else "collapsed"
    st.session_state[widget_key] = value
    if isinstance(value, bool):
        st.toggle(label, **options)
    elif spec.choices:
        st.segmented_control(label, spec.choices, required=True, **options)
    else:
        limits = (spec.low, spec.high, spec.step)
        is_integer = all(isinstance(number, int) for number in (value, *limits) if number is not None)
        low, high, step = (number if is_integer or number is None else float(number) for number in limits)
        st.session_state[widget_key] = value if is_integer else float(value)
        st.slider(label, low, high, step=step, format="%d" if is_integer else "%.3g", **options)
