"""What the current user may do in a collection."""

from dataclasses import dataclass
from typing import Self

from paarvai.core.errors import PermissionDeniedError
from paarvai.workspace.schemas import CollectionRecord
from paarvai.workspace.users import User, get_current_user


@dataclass(frozen=True)
class Access:
    """Every property and method raises PermissionDeniedError if there is no current user."""

    collection_name: str
    owner: User
    is_open: bool

    @classmethod
    def from_record(cls, record: CollectionRecord) -> Self:
        return cls(record.name, User(record.owner), record.is_open)

    @property
    def is_owned(self) -> bool:
        """Whether the current user may delete and retrain. Only the host owns an open collection."""
        user = get_current_user()
        return user.is_host or (user == self.owner and not self.is_open)

    @property
    def is_visible(self) -> bool:
        """Whether the current user may read, add items and label."""
        return self.is_owned or self.is_open

    def require_ownership(self) -> None:
        if not self.is_owned:
            raise PermissionDeniedError(
                f"“{self.collection_name}” is shared, so only the host deletes or retrains in it."
            )

    def require_visibility(self) -> None:
        if not self.is_visible:
            raise PermissionDeniedError(f"“{self.collection_name}” is not open to {get_current_user().name}.")

    def build_trashed_error(self, name: str) -> PermissionDeniedError:
        """Return the error for a guest who adds the file `name`, which the host has trashed."""
        return PermissionDeniedError(
            f"The host moved {name} to the trash of “{self.collection_name}”. Ask them to restore it."
        )
