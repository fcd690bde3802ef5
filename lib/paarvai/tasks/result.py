"""The result of a task: a summary for the user, and the errors of the inputs that failed."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from paarvai.core.errors import InvalidInputError


@dataclass(frozen=True)
class TaskResult:
    """`message` summarizes the work. Each of `errors` names an input and the cause."""

    message: str
    errors: list[str] = field(default_factory=list)


class BatchErrors(list[str]):
    """The error messages of a batch, in which an invalid input is named and the rest are processed."""

    def add(self, name: object, error: Exception | str) -> None:
        """Record that the input called `name` failed with `error`."""
        self.append(f"{name}: {error}")

    @contextmanager
    def catch(self, name: object) -> Iterator[None]:
        """Record an InvalidInputError from the block under `name`, and continue after the block."""
        try:
            yield
        except InvalidInputError as error:
            self.add(name, error)

    def skip_failed[Input, Result](
        self,
        results: Iterable[tuple[Input, Result | InvalidInputError]],
        get_name: Callable[[Input], object] = str,
    ) -> Iterator[tuple[Input, Result]]:
        """Yield the successful pairs of `run_batch`, and record each failure under `get_name(input)`."""
        for batch_input, result in results:
            if isinstance(result, InvalidInputError):
                self.add(get_name(batch_input), result)
            else:
                yield batch_input, result


def format_count(count: int, noun: str) -> str:
    """Return for example "1,200 pages". The plural of `noun` must end in a plain s."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def format_names(names: Iterable[str], max_count: int = 5) -> str:
    """Join the first `max_count` names, followed by the number of the others."""
    names = list(names)
    remainder = f" and {len(names) - max_count:,} more" if len(names) > max_count else ""
    return ", ".join(names[:max_count]) + remainder
