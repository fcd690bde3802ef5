"""The two ways to make a model version: training on a collection's labels, and saving parameters."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from paarvai.core.errors import InsufficientLabelsError, PaarvaiError
from paarvai.core.progress import Progress, ignore_progress, scale_progress, split_progress
from paarvai.tasks.models.backend import Candidate, Predictions, Score, Trainer
from paarvai.tasks.models.predictions import read_out_of_fold_predictions
from paarvai.tasks.models.reference import ModelReference
from paarvai.tasks.models.registry import get_backend, list_methods
from paarvai.tasks.result import TaskResult, format_count
from paarvai.workspace.collection import Collection
from paarvai.workspace.model_store import MAIN_BUNDLE_NAME, PREDICTIONS_BUNDLE_NAME
from paarvai.workspace.prediction_bundle import pack_predictions
from paarvai.workspace.schemas import ModelVersion

MANUAL_ACTIVATION_HINT = "To use it anyway, make it active on Models and runs, or train with --activate."


@dataclass(frozen=True)
class TrainingOutcome:
    """What `train_model` did. `version` is None if no version was saved."""

    message: str
    version: ModelVersion | None = None
    is_activated: bool = False


@dataclass(frozen=True)
class _Comparison:
    """A candidate and the active model, scored on the same validation samples."""

    candidate: Score
    baseline: Score
    keys: Sequence[str]
    is_baseline_favored: bool  # it trained on some of the samples, and has no out-of-fold predictions

    @property
    def is_candidate_worse(self) -> bool:
        return self.candidate.is_worse_than(self.baseline)


def train_model(
    collection: Collection,
    engine: str,
    method: str,
    activate: bool = False,
    progress: Progress = ignore_progress,
    *,
    save_rejected: bool = True,
    **options: Any,
) -> TrainingOutcome:
    """Fit a candidate, compare it with the active model on the same samples, and activate it if no worse.

    Args:
        activate: Activate the candidate even if it is worse, or cannot be compared.
        save_rejected: Whether a candidate that is not activated is still saved as a version.
        options: Passed to the backend's `create_trainer`.

    Raises:
        InsufficientLabelsError: The collection's labels cannot train `method`.
    """
    collection.require_ownership()
    backend, active = get_backend(engine, method), ModelReference.from_active(collection, engine, method)
    trainer = backend.create_trainer(collection, active.load(), scale_progress(progress, 0, 0.05), **options)
    candidate = trainer.fit_candidate(scale_progress(progress, 0.05, 0.9))
    samples = format_count(len(trainer.split.training), trainer.sample_noun)

    def report(*sentences: str) -> str:
        return " ".join(filter(None, (*sentences, *trainer.notes)))

    def report_unchanged(reason: str) -> TrainingOutcome:
        headline = f"No improvement; the model is unchanged ({active.title})."
        return TrainingOutcome(report(headline, f"Training on {samples} {reason}.", trainer.advice))

    if candidate.model is None:
        return report_unchanged("learned nothing")
    bundle = backend.to_bundle(candidate.model)
    if bundle.compute_digest() == backend.to_bundle(active.load()).compute_digest():
        return report_unchanged("gave the same weights")
    comparison = _compare_models(collection, trainer, candidate, active, scale_progress(progress, 0.9, 0.95))
    evidence = _describe_comparison(trainer, comparison, active)
    is_accepted = comparison is not None and not comparison.is_candidate_worse
    if comparison and is_accepted and trainer.split.folds:
        # The folds scored other weights, so check that the final fit did not lose what they learned.
        step = scale_progress(progress, 0.95, 1)
        refit = trainer.score(trainer.predict(candidate.model, comparison.keys, step))
        if refit is None or refit.is_worse_than(comparison.baseline):
            if not activate:
                return report_unchanged("gave weights that score worse even on their own training labels")
            comparison, evidence = (
                None,
                f"It scores worse than {active.title} even on its own training labels.",
            )

    is_activated = activate or is_accepted
    if not activate and ModelReference.from_active(collection, engine, method) != active:
        is_activated, evidence = False, f"{evidence} Another model was made active during training."
    if not is_activated and not save_rejected:
        return TrainingOutcome(report(f"No improvement; the model is unchanged ({active.title}).", evidence))
    bundles = {**candidate.bundles, MAIN_BUNDLE_NAME: bundle}
    if comparison and trainer.split.folds:
        bundles[PREDICTIONS_BUNDLE_NAME] = pack_predictions(candidate.predictions)
    version = collection.workspace.models.publish_version(
        engine,
        method,
        collection.id,
        bundles,
        note=f"{trainer.activity} on {samples}",
        base=ModelReference.from_pretrained(engine, method).get_cache_key(),
        parameters=backend.get_parameters(candidate.model).to_dict(),
        scores=_build_score_record(trainer, comparison, active),
        learnt_from=trainer.get_revisions(trainer.split.training),
    )
    if is_activated:
        collection.activate_version(engine, method, version)
    decision = ["It is now active."] if is_activated else ["It is saved, but not active.", trainer.advice]
    hint = "" if is_activated else MANUAL_ACTIVATION_HINT
    message = report(f"{version.title} trained on {samples}.", evidence, *decision, hint)
    return TrainingOutcome(message, version, is_activated)


def train_models(
    collection: Collection,
    engine: str,
    methods: Sequence[str] | None = None,
    activate: bool = False,
    progress: Progress = ignore_progress,
    **options: Any,
) -> TaskResult:
    """Run `train_model` for each of `methods` (default: all of the engine's), with a line for each.

    A method that lacks labels is skipped. One that fails otherwise is named in the result's errors.

    Raises:
        InsufficientLabelsError: The labels can train none of the methods.
    """
    collection.require_ownership()
    lines, errors = [], []
    skipped_methods: dict[str, list[str]] = {}  # by reason
    for method, step in split_progress(methods or list_methods(engine), progress):
        try:
            outcome = train_model(collection, engine, method, activate, _add_prefix(step, method), **options)
            lines.append(outcome.message)
        except InsufficientLabelsError as error:
            skipped_methods.setdefault(str(error), []).append(method)
        except PaarvaiError as error:
            errors.append(f"{method}: {error}")
    skipped = [f"{', '.join(names)}: {reason}" for reason, names in skipped_methods.items()]
    if not lines:
        raise (PaarvaiError if errors else InsufficientLabelsError)("\n".join([*errors, *skipped]))
    return TaskResult("\n".join([*lines, *skipped]), errors)


def save_parameters(
    collection: Collection,
    reference: ModelReference,
    changes: Mapping[str, Any],
    scores: Mapping[str, Any] | None = None,
) -> ModelReference:
    """Activate the weights of `reference` with changed parameters, exactly as previewed. Never trains.

    Args:
        changes: New values by parameter name. If none differs, `reference` itself is activated.
        scores: The scores of the preview, with their sample count. The old version's are never copied.

    Returns:
        The model that is now active.
    """
    backend, model = get_backend(reference.engine, reference.method), reference.load()
    old_parameters, version = backend.get_parameters(model), reference.get_version(collection)
    parameters = old_parameters.replace(**changes)
    if parameters != old_parameters:
        bundles = {MAIN_BUNDLE_NAME: backend.to_bundle(backend.with_parameters(model, parameters))}
        predictions = read_out_of_fold_predictions(collection, reference)
        if predictions and backend.keeps_predictions(old_parameters, parameters):
            bundles[PREDICTIONS_BUNDLE_NAME] = pack_predictions(predictions)
        version = collection.workspace.models.publish_version(
            reference.engine,
            reference.method,
            collection.id,
            bundles,
            note=f"Settings saved, with the weights of {reference.title}" if version else "Settings saved",
            base=backend.to_bundle(model).compute_digest(),
            parameters=parameters.to_dict(),
            scores=dict(scores or {}),
            learnt_from=version.learnt_from if version else {},
        )
    collection.activate_version(reference.engine, reference.method, version)
    return ModelReference.from_version(collection, version) if version else reference


def _compare_models(
    collection: Collection,
    trainer: Trainer[Any],
    candidate: Candidate[Any],
    active: ModelReference,
    progress: Progress,
) -> _Comparison | None:
    """Score both models on the same validation samples. Return None if the metric is undefined there.

    Samples from items that `active` trained on are left out, unless it has out-of-fold predictions for
    them or too few samples would remain.
    """
    stored, version = read_out_of_fold_predictions(collection, active), active.get_version(collection)
    trained_ids = version.learnt_from.keys() if version else set()
    all_keys = list(candidate.predictions)
    fair_keys = [
        key for key in all_keys if key in stored or trained_ids.isdisjoint(trainer.get_revisions([key]))
    ]
    use_fair_keys = len(all_keys) > len(fair_keys) >= trainer.min_comparison_count
    for keys in (fair_keys, all_keys) if use_fair_keys else (all_keys,):
        if score := trainer.score({key: candidate.predictions[key] for key in keys}) if keys else None:
            break
    else:
        return None
    predictions: Predictions = {key: stored[key] for key in keys if key in stored}
    if missing := [key for key in keys if key not in stored]:
        predictions |= trainer.predict(active.load(), missing, progress)
    baseline = trainer.score(predictions)
    return _Comparison(score, baseline, keys, len(keys) > len(fair_keys)) if baseline else None


def _describe_comparison(
    trainer: Trainer[Any], comparison: _Comparison | None, active: ModelReference
) -> str:
    if comparison is None:
        return (
            f"It could not be compared with {active.title}: no held-out {trainer.sample_noun} can score it."
        )
    noun, score = trainer.validation_noun or trainer.sample_noun, comparison.candidate
    samples = (
        f"cross-validated on {format_count(len(comparison.keys), noun)}"
        if trainer.split.folds
        else f"on {format_count(len(comparison.keys), f'held-out {noun}')}"
    )
    caveat = ", which may have trained on some of them" if comparison.is_baseline_favored else ""
    return (
        f"{score.name[:1].upper()}{score.name[1:]} {score.format_value()}, {samples}, "
        f"against {comparison.baseline.format_value()} for {active.title}{caveat}."
    )


def _build_score_record(
    trainer: Trainer[Any], comparison: _Comparison | None, active: ModelReference
) -> dict[str, Any]:
    if comparison is None:
        return {}
    return {
        **comparison.candidate.metrics,
        "validation": "cross-validation" if trainer.split.folds else "holdout",
        "validation_count": len(comparison.keys),
        "baseline": {"model": active.title, **comparison.baseline.metrics},
    }


def _add_prefix(progress: Progress, prefix: str) -> Progress:
    return lambda fraction, message: progress(fraction, f"{prefix}: {message}")
