"""The review of one photo: its screen, its answer, the candidates, and the buttons that confirm one."""

from collections.abc import Sequence

import streamlit as st

from paarvai.core import palette
from paarvai.core.shapes import Shape
from paarvai.imaging.quads import make_rectangle
from paarvai.imaging.resize import get_size
from paarvai.server import urls
from paarvai.slides import Candidate, Location, PaperParameters
from paarvai.slides.auto.registration import undistort
from paarvai.slides.repository import have_overlap
from paarvai.tasks.slides import truth
from paarvai.tasks.slides.captures import PhotoRecord, sort_by_uncertainty
from paarvai.tasks.slides.library import CAPTURES
from paarvai.tasks.slides.matching import Matcher
from paarvai.tasks.slides.slide_images import render_slide
from paarvai.ui.canvas import CanvasImage, render_canvas
from paarvai.ui.components import load_component
from paarvai.ui.filmstrip import select_item
from paarvai.ui.markdown import escape_markdown
from paarvai.ui.slides import decks, explanation
from paarvai.ui.slides.photos import identify_cached, rectify_photo
from paarvai.ui.tiles import pop_clicked_tile, render_tiles
from paarvai.workspace.collection import Collection

IMAGE_HEIGHT = "max(280px, min(100vh - 470px, 36vw))"
HIGH_CONFIDENCE = 0.7


class PhotoReview:
    """Renders `photo`. `displayed` is the candidate that the user clicked, else the photo's answer."""

    def __init__(
        self,
        collection: Collection,
        matcher: Matcher,
        method: str,
        photo: PhotoRecord,
        photos: Sequence[PhotoRecord],
    ) -> None:
        self.collection, self.matcher, self.method = collection, matcher, method
        self.library, self.repository = matcher.library, matcher.library.load_repository()
        self.photo, self.item, self.photos = photo, photo.item, photos
        self.prediction = identify_cached(matcher, photo.query)
        self.candidates = list(self.prediction.candidates)
        self.answer = self._find_answer_candidate()
        self.displayed = self._get_clicked_candidate() or self.answer
        if not self.displayed and not photo.is_confirmed:
            self.displayed = next(iter(self.candidates), None)
            self.is_rejected = True
        else:
            self.is_rejected = False

    def render(self) -> None:
        left, right = st.columns(2, gap="medium")
        with left:
            self._render_photo()
        with right:
            with st.container(horizontal=True, vertical_alignment="center", height=40, border=False):
                st.markdown(self._format_headline())
            if self.displayed:
                slide = render_slide(self.library, self.displayed.locations[0])
                view = rectify_photo(self.photo, self.displayed.corners, get_size(slide))
                if self.displayed.distortion is not None:
                    view = undistort(view, self.displayed.distortion)
                images = {"under": urls.publish_image(slide), "over": urls.publish_image(view)}
                load_component("blend")(key="blend", data={**images, "height": IMAGE_HEIGHT})
        with st.container(horizontal=True, vertical_alignment="center"):
            self._render_actions()
        self._render_candidates()
        if self.displayed and self.displayed.evidence:
            st.subheader("Why", anchor=False)
            explanation.render_auto_explanation(view, slide, self.displayed.evidence)
        if (trace := self.prediction.trace) and isinstance(
            parameters := self.matcher.parameters, PaperParameters
        ):
            st.subheader("Why", anchor=False)
            if self.displayed and self._is_predicted(self.displayed):
                explanation.render_layout_explanation(
                    self.photo, self.displayed, trace, self.repository, parameters
                )
            explanation.render_filter_explanation(trace, self.repository, parameters)

    def _find_answer_candidate(self) -> Candidate | None:
        """Return the candidate for `photo.locations`, adding one if the method did not propose that slide."""
        if not self.photo.locations:
            return None
        for candidate in self.candidates:
            if have_overlap(candidate.locations, self.photo.locations):
                return candidate
        screens = self.prediction.screens or [make_rectangle(0, 0, *self.item.size)]
        candidate = Candidate(tuple(map(self.repository.get_location, self.photo.locations)), 0.0, screens[0])
        self.candidates.insert(0, candidate)
        return candidate

    def _get_clicked_candidate(self) -> Candidate | None:
        if clicked_id := pop_clicked_tile("candidates"):
            st.session_state["candidate"] = self.item.id, clicked_id
        selection = st.session_state.get("candidate")
        for candidate in self.candidates:
            if selection == (self.item.id, self.library.get_slide_id(candidate.locations[0])):
                return candidate
        return None

    def _is_predicted(self, candidate: Candidate) -> bool:
        return any(candidate is predicted for predicted in self.prediction.candidates)

    def _format_headline(self) -> str:
        if self.is_rejected:
            return ":gray-badge[No match] " + (
                "The nearest slide is not near enough." if self.displayed else ""
            )
        name = escape_markdown(decks.format_truth(self.displayed.locations if self.displayed else ()))
        if not self.displayed or (self.photo.is_confirmed and self.displayed is self.answer):
            return f":green-badge[:material/check: {self.photo.status.capitalize()}] **{name}**"
        color = "green" if self.displayed.confidence >= HIGH_CONFIDENCE else "orange"
        return f":{color}-badge[{self.displayed.confidence:.0%}] **{name}**"

    def _render_photo(self) -> None:
        item = self.item
        with st.container(horizontal=True, vertical_alignment="center", height=40, border=False, wrap=False):
            st.markdown(
                f"**{escape_markdown(item.name)}** :gray[· wrong screen? Drag its corners.]",
                width="stretch",
                wrap=False,
            )
            if self.collection.is_owned and st.button(
                "",
                icon=":material/delete:",
                help="Move this photo to the trash.",
                type="tertiary",
                key="trash",
            ):
                self.collection.get_item_store(CAPTURES).trash_items([item])
                st.rerun()
        outlines = [
            tuple(map(tuple, screen.clip(0, item.size).tolist())) for screen in self.prediction.screens
        ]
        render_canvas(
            "screen",
            CanvasImage.from_item(self.collection, CAPTURES, item, truth.SCREEN_LAYER),
            tools=["select"],
            suggestions=[Shape("polygon", "screen", outline, id=item.id) for outline in outlines[:1]],
            guides=[
                Shape("polygon", "screen", outline, id=f"other-{i}") for i, outline in enumerate(outlines[1:])
            ],
            shape_colors={item.id: palette.ORANGE},
            model=self.method,
            fixed_corners=True,
            selected=[item.id],
            events=["changed"],
            height=f"calc({IMAGE_HEIGHT} + 34px)",
        )

    def _render_actions(self) -> None:
        photo, displayed, arguments = self.photo, self.displayed, (self.collection, self.item)
        if self.collection.get_annotation_store(truth.SCREEN_LAYER).read(self.item.id).shapes:
            st.button(
                "Find the screen again",
                on_click=truth.delete_manual_corners,
                args=arguments,
                icon=":material/crop_free:",
            )
        if photo.confirmation:
            if photo.is_confirmed:
                locations = [self.repository.get_location(location) for location in photo.locations]
                name = escape_markdown(decks.format_truth(locations))
                st.markdown(f":green[:material/check_circle:] Confirmed: {name}")
            else:
                st.markdown(f":orange[:material/warning:] Confirmed earlier. {photo.status.capitalize()}.")
            st.button("Withdraw", on_click=truth.withdraw_confirmation, args=arguments, type="tertiary")
        st.space("stretch")
        if displayed and not (photo.is_confirmed and displayed is self.answer):
            st.button(
                "Confirm",
                icon=":material/check:",
                type="secondary" if self.is_rejected else "primary",
                on_click=self._confirm,
                args=(displayed.locations, displayed is self.prediction.match),
                key=f"confirm-{self.item.id}",
            )
        if st.button("Another slide", icon=":material/search:"):
            if displayed:
                decks.select_slide("correct", displayed.locations[0])
            st.dialog("Which slide does it show?", width="medium")(self._render_correction_dialog)()
        st.button(
            "None of the slides",
            icon=":material/block:",
            on_click=self._confirm,
            args=((), not self.prediction.match),
            key=f"none-{self.item.id}",
            disabled=photo.is_confirmed and not photo.locations,
        )

    def _render_correction_dialog(self) -> None:
        with st.container(horizontal=True):
            location = decks.render_slide_picker(self.library, "correct")
        render_tiles(
            "corrected", [decks.build_slide_tile(self.collection, self.library, location)], 1, "340px"
        )
        if st.button("This is the slide", type="primary"):
            duplicates = self.repository.find_duplicates(self.repository.slide_indices[location])
            self._confirm([self.repository.locations[index] for index in duplicates], False)
            st.rerun()

    def _render_candidates(self) -> None:
        tiles = [
            decks.build_slide_tile(
                self.collection,
                self.library,
                candidate.locations[0],
                f"{candidate.confidence:.0%}" if self._is_predicted(candidate) else "yours",
            )
            for candidate in self.candidates
        ]
        locations = self.displayed.locations if self.displayed else ()
        if tiles:
            selected_id = self.library.get_slide_id(locations[0]) if locations else ""
            render_tiles("candidates", tiles, max(len(tiles), 5), "150px", selected_id)
        if duplicates := "; ".join(map(decks.format_slide, locations[1:])):
            st.caption(f"The same slide is also at {escape_markdown(duplicates)}")

    def _confirm(self, locations: Sequence[Location], is_accepted: bool) -> None:
        """Record `locations` as the truth, and select the least certain photo that is still unconfirmed."""
        truth.confirm_slides(
            self.collection, self.item, self.library, locations, self.method if is_accepted else ""
        )
        st.session_state.pop("candidate", None)
        remaining = [
            photo for photo in self.photos if photo.item.id != self.item.id and not photo.is_confirmed
        ]
        select_item(next(iter(sort_by_uncertainty(remaining)), self.photo).item.id, CAPTURES)
        st.toast(f"{escape_markdown(self.item.name)} shows {escape_markdown(decks.format_truth(locations))}.")
