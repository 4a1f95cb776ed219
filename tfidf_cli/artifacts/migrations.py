"""Bringing the header of an older artifact up to the current format. The file itself is never changed."""

from __future__ import annotations

from tfidf_cli.artifacts.format import FORMAT_VERSION
from tfidf_cli.json_form import JsonObject


def migrate(header: JsonObject) -> JsonObject:
    """`format_version` still says which format the file was saved in."""
    for version in range(header["format_version"], FORMAT_VERSION):
        MIGRATIONS[version](header)
    return header


def _from_1_to_2(header: JsonObject) -> None:
    """Blocks and scorers gain a kind, and each kind of decision has its own keys."""
    for block in header["vectorizer"]["blocks"]:
        block["kind"] = "ngrams"
        block["differs_from_sklearn"] = block.pop("mended")
        block["stemmer_version"] = None
    header["vectorizer"]["documents"] = header["vectorizer"]["blocks"][0]["documents"]
    if header["kind"] != "model":
        return
    header["scorer"] = {"kind": "naive_bayes" if header["classifier"]["classifier"] == "nb" else "linear"}
    old = header["decision"]
    if old["thresholds"] is None:
        header["decision"] = {
            "kind": "single_label",
            "threshold_class": old["favoured"],
            "threshold": old["favoured_threshold"],
            **{key: old[key] for key in ("scale", "min_confidence", "abstain_label")},
        }
    else:
        header["decision"] = {
            "kind": "multi_label",
            "strict_classes": [] if old["favoured"] is None else [old["favoured"]],
            **{key: old[key] for key in ("thresholds", "scale", "offset", "bend", "knee", "at_least_one")},
        }


MIGRATIONS = {1: _from_1_to_2}  # by the version that each starts from
