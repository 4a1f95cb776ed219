"""What the writer and the reader of artifacts agree on."""

from __future__ import annotations

import json
import zipfile
import zlib

from tfidf_cli.json_form import JsonObject

FORMAT = "tfidf-cli"
FORMAT_VERSION = 2
COMMAND_THAT_MAKES = {"vectorizer": "fit-vectorizer", "features": "transform", "model": "train"}
KINDS = tuple(COMMAND_THAT_MAKES)


def checksum(header: JsonObject, archive: zipfile.ZipFile) -> str:
    """Ties the header to the members' own checksums, so that an edit that rewrites the zip is noticed too."""
    members = sorted((info.filename, info.CRC) for info in archive.infolist() if info.filename != "header.npy")
    fields = {name: value for name, value in header.items() if name != "checksum"}
    return f"{zlib.crc32(json.dumps([fields, members], sort_keys=True).encode()):08x}"
