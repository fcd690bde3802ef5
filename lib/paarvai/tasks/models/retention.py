"""Deleting the versions that were made without a user's request, once newer ones have superseded them."""

from paarvai.workspace.collection import Collection

RETAINED_VERSION_COUNT = 3  # the newest, which a page or a job may still be using


def prune_disposable_versions(collection: Collection, engine: str, method: str) -> None:
    """Delete the collection's disposable versions of `method`, except the newest and the active one.

    Activation by a user, in any collection, makes a version permanent, so no other collection uses these.
    """
    models, active = collection.workspace.models, collection.get_active_version(engine, method)
    disposable = [
        version
        for version in models.list_versions(engine, method)
        if version.collection == collection.id and models.is_disposable(version)
    ]
    for version in disposable[RETAINED_VERSION_COUNT:]:
        if version != active:
            models.delete_version(version)
