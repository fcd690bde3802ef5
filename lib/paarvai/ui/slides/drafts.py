"""Unsaved changes to a slide method's parameters."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import streamlit as st

from paarvai.tasks.models.lifecycle import save_parameters
from paarvai.tasks.models.reference import ModelReference
from paarvai.tasks.slides.library import ENGINE
from paarvai.ui.parameter_widgets import get_edited_parameters, render_parameter_widgets, reset_parameters
from paarvai.workspace.collection import Collection


class ParameterDraft:
    """One page's edits to the active parameters of `method`. No other page sees them until they are saved.

    Attributes:
        saved: The parameters in force.
        changes: The edited values that differ from `saved`, by name.
        parameters: `saved` with `changes`.
    """

    def __init__(self, collection: Collection, method: str, page: str, editable_names: Iterable[str]) -> None:
        self._collection, self._reference = collection, ModelReference.from_active(collection, ENGINE, method)
        self._key = f"slides-{page}-{collection.id}-{method}-{self._reference.version_id}"
        self.saved = self._reference.load()
        edited, names = get_edited_parameters(self.saved, self._key).to_dict(), set(editable_names)
        self.changes = {
            name: value
            for name, value in edited.items()
            if name in names and value != getattr(self.saved, name)
        }
        self.parameters = self.saved.replace(**self.changes)

    def render_widgets(self, names: Sequence[str]) -> None:
        render_parameter_widgets(self.saved, self._key, names)

    def render_save_controls(self, scores: Mapping[str, Any] | None = None) -> bool:
        """List every change, with Save and Reset. Return True once they are saved, with their `scores`."""
        if self.changes:
            specs = self.saved.get_specs()
            descriptions = (
                f"{specs[name].label}: {getattr(self.saved, name)} → **{value}**"
                for name, value in self.changes.items()
            )
            st.caption(f":orange-badge[Unsaved] {'; '.join(descriptions)}")
        with st.container(horizontal=True):
            can_save = bool(self.changes) and self._collection.is_owned
            is_saving = st.button("Save", type="primary", disabled=not can_save, icon=":material/save:")
            st.button("Reset", disabled=not self.changes, on_click=reset_parameters, args=(self._key,))
        if is_saving:
            reference = save_parameters(self._collection, self._reference, self.changes, scores)
            reset_parameters(self._key)
            st.toast(f"Saved as {reference.title}. Pages and commands now use it.")
        return is_saving
