"""An experiment runs one query set through three variants: layout only, color with layout, and `auto`."""

import base64
import json
import time
from dataclasses import astuple, dataclass
from functools import cached_property, lru_cache, partial
from typing import Any

import numpy as np

from paarvai.core.errors import InsufficientLabelsError, InvalidInputError
from paarvai.core.progress import Progress, ignore_progress, scale_progress
from paarvai.slides import Location
from paarvai.slides.paper.color import COLOR_DTYPE
from paarvai.slides.paper.layout import LAYOUT_COLUMNS
from paarvai.slides.paper.parameter_sweep import ParameterSweep, ScreenSignature
from paarvai.slides.paper.trace import PaperTrace
from paarvai.slides.parameters import MethodParameters
from paarvai.slides.scoring import Outcome
from paarvai.tasks.jobs.parallel import run_batch
from paarvai.tasks.result import BatchErrors, TaskResult, format_count
from paarvai.tasks.slides.labeled_queries import (
    LabeledQuery,
    generate_simulated_queries,
    list_confirmed_queries,
    list_imported_queries,
)
from paarvai.tasks.slides.library import Library
from paarvai.tasks.slides.matching import Matcher, prepare_library
from paarvai.tasks.slides.settings import load_paper_parameters, load_parameters
from paarvai.workspace.cache import CacheKey
from paarvai.workspace.collection import Collection

VARIANTS = {"layout": "Layout only", "paper": "Colour + layout", "auto": "auto"}
MIN_QUERIES_PER_PROCESS = 25


@dataclass(frozen=True)
class QuerySelection:
    """`source` is "confirmed", "listed" (a truth CSV) or "simulated". The rest configures the simulator."""

    source: str
    count: int = 0
    conditions: str = ""
    seed: int = 0

    def list_queries(self, collection: Collection, library: Library) -> list[LabeledQuery]:
        if self.source == "simulated":
            return generate_simulated_queries(library, self.count, self.conditions, self.seed)
        if self.source == "confirmed":
            return list_confirmed_queries(collection, library)
        return list_imported_queries(collection, library)


@dataclass(frozen=True, eq=False)
class Experiment:
    """The results for the readable queries. `outcomes` and `best_locations` are keyed by variant."""

    library: Library
    queries: list[LabeledQuery]
    outcomes: dict[str, list[Outcome]]
    best_locations: dict[str, list[Location | None]]  # the best candidate, even if it was rejected
    screen_signatures: list[list[str]]  # encoded: the best screen without the color filter, and with it

    @cached_property
    def parameter_sweep(self) -> ParameterSweep:
        repository = self.library.load_repository()
        signatures = [
            list(map(_decode_signature, dict.fromkeys(encoded))) for encoded in self.screen_signatures
        ]
        truths = [
            {
                duplicate
                for location in query.truth
                for slide_index in repository.find_overlapping(location)
                for duplicate in repository.find_duplicates(slide_index)
            }
            for query in self.queries
        ]
        return ParameterSweep(repository, signatures, truths)


def load_variant_parameters(collection: Collection) -> dict[str, MethodParameters]:
    paper = load_paper_parameters(collection)
    return {
        "layout": paper.replace(colour_filter="none"),
        "paper": paper,
        "auto": load_parameters(collection, "auto"),
    }


def run_experiment(
    collection: Collection, progress: Progress = ignore_progress, **selection: Any
) -> TaskResult:
    """Evaluate the queries of `QuerySelection(**selection)`. Each result is cached, so a run can resume."""
    library = prepare_library(collection, scale_progress(progress, 0, 0.05))
    variants = load_variant_parameters(collection)
    queries = QuerySelection(**selection).list_queries(collection, library)
    if not queries:
        raise InsufficientLabelsError(
            f"There are no {selection['source']} photos with a known slide to score."
        )
    cache, errors = collection.workspace.cache, BatchErrors()
    pending = [query for query in queries if not cache.get(_build_cache_key(library, variants, query))]
    evaluate = partial(_evaluate_query, collection, library, variants)
    step = scale_progress(progress, 0.05, 1)
    for query, result in run_batch(evaluate, pending, step, "Scoring photos", MIN_QUERIES_PER_PROCESS):
        if isinstance(result, InvalidInputError):
            errors.add(query.name, result)
            result = {}
        cache.put(_build_cache_key(library, variants, query), json.dumps(result).encode())
    return TaskResult(f"Scored {format_count(len(queries) - len(errors), 'photo')}.", errors)


def load_experiment(
    collection: Collection, library: Library, queries: list[LabeledQuery]
) -> Experiment | None:
    """Return None until all `queries` have been evaluated with the current decks, parameters and corners."""
    variants, cache = load_variant_parameters(collection), collection.workspace.cache
    cached = tuple(cache.get(_build_cache_key(library, variants, query)) for query in queries)
    return _decode_experiment(library, tuple(queries), cached) if cached and all(cached) else None


@lru_cache(maxsize=2)
def _decode_experiment(
    library: Library, queries: tuple[LabeledQuery, ...], cached: tuple[bytes, ...]
) -> Experiment:
    pairs = [
        (query, result) for query, result in zip(queries, map(json.loads, cached), strict=True) if result
    ]
    results = [result for _, result in pairs]
    return Experiment(
        library,
        [query for query, _ in pairs],
        {variant: [Outcome(*result[variant]["outcome"]) for result in results] for variant in VARIANTS},
        {
            variant: [Location(*best) if (best := result[variant]["best"]) else None for result in results]
            for variant in VARIANTS
        },
        [result["signatures"] for result in results],
    )


def _evaluate_query(
    collection: Collection, library: Library, variants: dict[str, MethodParameters], query: LabeledQuery
) -> dict[str, Any]:
    photo = query.load_photo(collection, library)
    _warm_up(library, tuple(variants.values()))
    result: dict[str, Any] = {"signatures": []}
    for variant, parameters in variants.items():
        start = time.process_time()
        answer = Matcher(library, parameters).identify(photo, query.corners)
        outcome = Outcome.from_answer(answer, query.truth, time.process_time() - start)
        best = astuple(answer.candidates[0].locations[0]) if answer.candidates else None
        result[variant] = {"outcome": astuple(outcome), "best": best}
        if variant != "auto":
            result["signatures"].append(_encode_signature(answer.trace))
    return result


@lru_cache(maxsize=1)
def _warm_up(library: Library, variants: tuple[MethodParameters, ...]) -> None:
    """Load the indexes and kernels outside the timed section. A noise image reaches every stage."""
    noise = np.random.default_rng(0).integers(0, 256, (120, 160, 3), np.uint8)
    for parameters in variants:
        Matcher(library, parameters).identify(noise)


def _encode_signature(trace: PaperTrace | None) -> str:
    content = trace.color.tobytes() + trace.layout.tobytes() if trace else bytes(COLOR_DTYPE.itemsize)
    return base64.b64encode(content).decode()


def _decode_signature(encoded: str) -> ScreenSignature:
    content = base64.b64decode(encoded)
    layout = np.frombuffer(content[COLOR_DTYPE.itemsize :], np.float32).reshape(-1, len(LAYOUT_COLUMNS))
    return np.frombuffer(content, COLOR_DTYPE, 1), layout


def _build_cache_key(
    library: Library, variants: dict[str, MethodParameters], query: LabeledQuery
) -> CacheKey:
    # The rejection threshold changes only the classification of an outcome, so it is not part of the key.
    parameters = (variant.replace(threshold=0) for variant in variants.values())
    return "slide-experiments", library.fingerprint, query, *parameters
