"""The Import, Export and Backup tabs."""

from collections.abc import Mapping
from datetime import datetime

import streamlit as st

from paarvai.server import urls
from paarvai.tasks import downloads
from paarvai.tasks.backups import restore_uploaded_backup
from paarvai.tasks.jobs import launcher
from paarvai.ui.markdown import escape_markdown
from paarvai.ui.text.photos import render_photo_uploader
from paarvai.ui.uploads import render_single_file_uploader, render_uploader
from paarvai.workspace.collection import Collection

TOPIC, BACKUP_TOPIC = "data", "backup"


def render_imports(collection: Collection) -> None:
    from paarvai.tasks.ocr.importing import import_tamil
    from paarvai.tasks.ocr.input_files import IMPORT_SUFFIXES

    text_column, tamil_column = st.columns(2, border=True)
    with text_column:
        st.subheader("Text regions", anchor=False)
        render_photo_uploader(collection)
    with tamil_column:
        st.subheader("Tamil", anchor=False)
        render_uploader(collection, TOPIC, "Adding Tamil", import_tamil, IMPORT_SUFFIXES, key="tamil")
        st.caption("A folder for each letter, or pages and lines with `.gt.txt` or Tesseract `.box` files.")


def render_exports(collection: Collection, is_busy: bool) -> None:
    from paarvai.tasks.ocr.exporting import EXPORT_FORMATS as TAMIL_FORMATS
    from paarvai.tasks.text.exporting import FORMATS as TEXT_FORMATS

    text_column, tamil_column = st.columns(2, border=True)
    with text_column:
        _render_export(collection, "text", "Text regions", TEXT_FORMATS, is_busy)
    with tamil_column:
        _render_export(collection, "tamil", "Tamil", TAMIL_FORMATS, is_busy)


def render_backups(collection: Collection, is_busy: bool) -> None:
    backup_column, restore_column = st.columns(2, border=True)
    with backup_column:
        st.subheader("Back up", anchor=False)
        st.markdown("One file with every collection's pictures, labels and their history, models and trash.")
        with st.container(horizontal=True, vertical_alignment="center"):
            if st.button("Make a backup", icon=":material/archive:", disabled=is_busy):
                launcher.start_job(collection, BACKUP_TOPIC, "Backing up", downloads.pack_backup)
                st.rerun()
            _render_download(collection, "backup")
        st.caption(f"The workspace is the folder {escape_markdown(str(collection.workspace.root))}.")
    with restore_column:
        st.subheader("Restore", anchor=False)
        st.markdown("A backup's collections are added beside yours. Nothing here is replaced.")
        render_single_file_uploader(collection, BACKUP_TOPIC, "Restoring", restore_uploaded_backup)


def _render_export(
    collection: Collection, kind: str, title: str, formats: Mapping[str, str], is_busy: bool
) -> None:
    st.subheader(title, anchor=False)
    captions = list(map(escape_markdown, formats.values()))
    format_name = st.radio(
        title, formats, captions=captions, key=f"format-{kind}", label_visibility="collapsed"
    )
    with st.container(horizontal=True, vertical_alignment="center"):
        if st.button("Export", icon=":material/ios_share:", key=f"export-{kind}", disabled=is_busy):
            launcher.start_job(
                collection, TOPIC, "Exporting", downloads.pack_labels, kind=kind, format=format_name
            )
            st.rerun()
        _render_download(collection, kind)


def _render_download(collection: Collection, kind: str) -> None:
    if path := downloads.find_download(collection, kind):
        url, status = urls.build_api_url(f"/parcels/{collection.id}/{kind}"), path.stat()
        st.link_button(escape_markdown(path.name), url, icon=":material/download:", type="primary")
        modified_time = datetime.fromtimestamp(status.st_mtime)
        st.caption(f"{status.st_size / 10**6:,.1f} MB, as it was on {modified_time:%Y-%m-%d at %H:%M}")
