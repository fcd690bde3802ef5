"""The heartbeat of a tab on the Label page."""

from starlette.routing import Route

from paarvai.server.endpoints import endpoint
from paarvai.tasks.review.assignment import renew_lease
from paarvai.workspace.collection import Collection
from paarvai.workspace.users import HOST


@endpoint
def report_presence(collection: Collection, tab_id: str) -> list[str]:
    """Renew the tab's lease, and return the names of the others who have its image open."""
    return ["the host" if name == HOST.name else name for name in renew_lease(collection, tab_id)]


ROUTES = [Route("/presence/{collection}/{tab_id}", report_presence)]
