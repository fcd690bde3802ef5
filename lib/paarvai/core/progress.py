"""Progress callbacks for long tasks."""

from collections.abc import Callable, Iterator, Sequence

# Called with the completed fraction (0 to 1) and a message. It may raise to cancel the task.
Progress = Callable[[float, str], None]


def ignore_progress(fraction: float, message: str) -> None:
    """Discard a progress report."""


def scale_progress(progress: Progress, start: float, end: float) -> Progress:
    """Return a callback that maps the fractions 0 to 1 onto `start` to `end` of `progress`."""
    return lambda fraction, message: progress(start + fraction * (end - start), message)


def track_progress[Step](steps: Sequence[Step], progress: Progress, message: str) -> Iterator[Step]:
    """Yield `steps`, reporting "`message`: n of total" before each."""
    for index, step in enumerate(steps):
        progress(index / len(steps), f"{message}: {index + 1:,} of {len(steps):,}")
        yield step


def split_progress[Step](steps: Sequence[Step], progress: Progress) -> Iterator[tuple[Step, Progress]]:
    """Yield each of `steps` with a callback that covers an equal part of `progress`."""
    for index, step in enumerate(steps):
        yield step, scale_progress(progress, index / len(steps), (index + 1) / len(steps))
