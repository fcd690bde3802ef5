"""Normalizing and sorting the names that users give, and turning them into file names."""

import ntpath
import re
import unicodedata

MAX_FILENAME_BYTES = 200  # file systems allow 255; the rest is for the suffixes that exports add
MAX_SUFFIX_LENGTH = 16


def normalize_name(name: str) -> str:
    """Return `name` in Unicode NFC, stripped, with each run of white space as one space."""
    return " ".join(unicodedata.normalize("NFC", name).split())


def natural_sort_key(name: str) -> list[str | int]:
    """Return a case-insensitive sort key that puts "page 2" before "page 10"."""
    parts = re.split(r"(\d+)", name.casefold())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)]


def make_portable_filename(name: str) -> str:
    """Return `name` changed as little as needed to be one path component on Windows, macOS and Linux.

    Separators, control characters and undecodable bytes become "_", trailing dots and spaces are dropped,
    a device name such as "CON" or "aux.txt" gets a leading "_", and a long stem is shortened. Two names may
    give the same result.
    """
    name = re.sub(r'[\x00-\x1f<>:"/\\|?*\ud800-\udfff]', "_", name).rstrip(". ") or "_"
    if ntpath.isreserved(name):
        name = f"_{name}"
    stem, suffix = ntpath.splitext(name)
    if len(suffix) > MAX_SUFFIX_LENGTH:
        stem, suffix = name, ""
    stem = stem.encode()[: MAX_FILENAME_BYTES - len(suffix.encode())].decode(errors="ignore")
    return (stem + suffix).rstrip(". ") or "_"
