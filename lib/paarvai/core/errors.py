"""The errors that a user can correct. Each message names the cause and, where possible, the remedy."""


class PaarvaiError(Exception):
    """The base of the errors whose message is shown to the user without a traceback."""


class InvalidInputError(PaarvaiError):
    """A file, label or parameter that cannot be used."""


class InputTooLargeError(InvalidInputError):
    """Input that exceeds a documented limit."""


class PermissionDeniedError(InvalidInputError):
    """An action that the current user may not perform, or that was attempted with no current user."""


class NotFoundError(PaarvaiError):
    """A collection, image, model or job that does not exist."""


class InsufficientLabelsError(PaarvaiError):
    """Training or scoring needs more labels than the collection has."""


class ClusterError(PaarvaiError):
    """A Dask cluster cannot be reached or used."""


class WorkspaceError(PaarvaiError):
    """The workspace cannot be opened or written."""
