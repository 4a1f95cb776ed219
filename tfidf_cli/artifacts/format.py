"""What the writer and the reader of artifacts agree on."""

from __future__ import annotations

import json
import zipfile
import zlib

from tfidf_cli.errors import FileError
from tfidf_cli.files import holds_anything, open_binary
from tfidf_cli.json_form import JsonObject

FORMAT = "tfidf-cli"
FORMAT_VERSION = 2
COMMAND_THAT_MAKES = {"vectorizer": "fit-vectorizer", "features": "transform", "model": "train"}
KINDS = tuple(COMMAND_THAT_MAKES)
ZIP_SIGNATURE = b"PK\x03\x04"
FIRST_MEMBER_WITHIN = 120  # bytes


def starts_like_artifact(path: str) -> bool:
    """Whether it is a zip that starts with an array."""
    with open_binary(path) as file:
        start = file.read(FIRST_MEMBER_WITHIN)
    return start.startswith(ZIP_SIGNATURE) and b".npy" in start


def check_may_replace(path: str) -> None:
    """An artifact replaces only an artifact, so that a slip such as `-o *.csv` destroys no data."""
    if holds_anything(path) and (not starts_like_artifact(path) or _is_other_npz(path)):
        raise FileError(f"{path} exists, and is not a tfidf artifact. Choose another name, or delete it first.")


def _is_other_npz(path: str) -> bool:
    try:
        with open_binary(path) as file:
            return "header.npy" not in zipfile.ZipFile(file).namelist()
    except zipfile.BadZipFile:  # one that was cut short is of no use to anyone
        return False


def checksum(header: JsonObject, archive: zipfile.ZipFile) -> str:
    """Ties the header to the members' own checksums, so that an edit that rewrites the zip is noticed too."""
    members = sorted((info.filename, info.CRC) for info in archive.infolist() if info.filename != "header.npy")
    fields = {name: value for name, value in header.items() if name != "checksum"}
    return f"{zlib.crc32(json.dumps([fields, members], sort_keys=True).encode()):08x}"
