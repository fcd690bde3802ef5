"""A class: the token that lets guests join, and the key that identifies each user afterwards."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from paarvai.core.errors import InvalidInputError
from paarvai.workspace.database import lock_directory, read_record, write_record
from paarvai.workspace.schemas import ClassRecord
from paarvai.workspace.users import HOST, User

MAX_USERNAME_LENGTH = 40
MAX_USER_COUNT = 500
RESERVED_USERNAMES = (HOST.name, "host", "import", "generator", "paarvai")  # authors that are not guests


class UserStore:
    def __init__(self, root: Path) -> None:
        self._path = root / "class.json"

    @property
    def token(self) -> str:
        return self._read_or_create().token

    def is_valid_token(self, token: str) -> bool:
        return _compare_secrets(token, self.token)

    def renew_token(self) -> None:
        """Replace the token. Guests who have joined keep their keys."""
        with self._edit() as record:
            record.token = _generate_key()

    def list_guests(self) -> list[User]:
        record = read_record(self._path, ClassRecord)
        return [User(name) for name in record.keys_by_username if name != HOST.name] if record else []

    def get_user_key(self, user: User) -> str:
        return self._read_or_create().keys_by_username[user.name]

    def find_user_by_key(self, key: str) -> User | None:
        keys = self._read_or_create().keys_by_username
        return next((User(name) for name, user_key in keys.items() if _compare_secrets(key, user_key)), None)

    def register_user(self, name: str) -> User:
        """Add a guest. A `name` is issued only once, so that nobody can take over another's work."""
        if not 0 < len(name) <= MAX_USERNAME_LENGTH or not any(character.isalnum() for character in name):
            raise InvalidInputError(
                f"A name needs 1 to {MAX_USERNAME_LENGTH} characters, with a letter or digit among them."
            )
        with self._edit() as record:
            keys = record.keys_by_username
            if name.casefold() in (taken_name.casefold() for taken_name in (*keys, *RESERVED_USERNAMES)):
                raise InvalidInputError(
                    f"“{name}” is taken. Add an initial or, if it is you, ask the host for your own link."
                )
            if len(keys) > MAX_USER_COUNT:
                raise InvalidInputError(f"The class is full, with {MAX_USER_COUNT} people.")
            keys[name] = _generate_key()
        return User(name)

    def _read_or_create(self) -> ClassRecord:
        if record := read_record(self._path, ClassRecord):
            return record
        with self._edit() as record:
            return record

    @contextmanager
    def _edit(self) -> Iterator[ClassRecord]:
        with lock_directory(self._path.parent):
            record = read_record(self._path, ClassRecord)
            record = record or ClassRecord(_generate_key(), {HOST.name: _generate_key()})
            yield record
            write_record(self._path, record)


def _generate_key() -> str:
    return secrets.token_hex(16)


def _compare_secrets(received: str, expected: str) -> bool:
    return secrets.compare_digest(received.encode(errors="replace"), expected.encode())
