"""A collection's images, imports and exports, backups, the class, and the trash."""

from paarvai.ui.data import classroom, images, transfer, trash
from paarvai.ui.jobs import render_job_panel
from paarvai.ui.page import SAMPLES_TOPIC, render_heading, render_tabs
from paarvai.ui.session import get_current_collection
from paarvai.ui.text.photos import TOPIC
from paarvai.workspace import users

collection = get_current_collection()
render_heading("Data", "Bring your pictures and labels in, and take them away again.")
is_busy = render_job_panel(
    collection, TOPIC, SAMPLES_TOPIC, transfer.TOPIC, global_topic=transfer.BACKUP_TOPIC
)

views = {
    "Pictures": lambda: images.render_images(collection),
    "Import": lambda: transfer.render_imports(collection),
    "Export": lambda: transfer.render_exports(collection, is_busy),
    "Backup": lambda: transfer.render_backups(collection, is_busy),
    "Class": lambda: classroom.render_classroom(collection),
    "Trash": lambda: trash.render_trash(collection),
}
if not users.get_current_user().is_host:
    del views["Backup"], views["Class"]
render_tabs(views)
