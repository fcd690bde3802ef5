"""The current user. There is no default: each command, job, request and page sets its own."""

from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass

from paarvai.core.errors import PermissionDeniedError


@dataclass(frozen=True)
class User:
    name: str

    @property
    def is_host(self) -> bool:
        return self == HOST


HOST = User("local")

_current_user: ContextVar[User | None] = ContextVar("current_user", default=None)
_resolver: Callable[[], User | None] | None = None


def get_current_user() -> User:
    """Return the user of this thread or task. Raise PermissionDeniedError if there is none."""
    if user := _current_user.get() or (_resolver and _resolver()):
        return user
    raise PermissionDeniedError(
        "No user is set in this thread. To act as the host, call "
        "paarvai.workspace.users.set_current_user(paarvai.workspace.users.HOST)."
    )


def set_current_user(user: User | None) -> None:
    """Set the user for the rest of this thread or task. New threads and processes do not inherit it."""
    _current_user.set(user)


def register_user_resolver(resolver: Callable[[], User | None]) -> None:
    """Identify the user by `resolver` in threads that cannot call `set_current_user`, such as Streamlit's."""
    global _resolver
    _resolver = resolver


def has_user_source() -> bool:
    """Return whether a user is set in this thread, or a resolver is registered in this process."""
    return bool(_current_user.get() or _resolver)


def require_host() -> None:
    """Raise PermissionDeniedError unless the current user is the host."""
    if not (user := get_current_user()).is_host:
        raise PermissionDeniedError(f"Only the host can do that, and {user.name} is a guest.")
