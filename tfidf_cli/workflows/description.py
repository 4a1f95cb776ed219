"""What an artifact holds, as plain data."""

from __future__ import annotations

import dataclasses
from typing import Any

from tfidf_cli.artifacts import MAKERS, open_artifact
from tfidf_cli.features.vectorizer import Vectorizer
from tfidf_cli.files import StrPath
from tfidf_cli.models.model import Model
from tfidf_cli.settings.config import changed


def describe_vectorizer(vectorizer: Vectorizer) -> dict[str, Any]:
    blocks = [dataclasses.asdict(settings) for settings in vectorizer.settings]
    return {
        "vocabulary": vectorizer.width,
        "documents": vectorizer.blocks[0].documents,
        "fingerprint": vectorizer.fingerprint,
        "unicode_version": vectorizer.unicode_version,
        "settings": {
            "data": changed(vectorizer.habit),
            "vectorizer": blocks[0] if len(blocks) == 1 else {"blocks": blocks},
        },
    }


def describe_model(model: Model) -> dict[str, Any]:
    report, decision = describe_vectorizer(model.vectorizer), model.decision
    report["settings"]["classifier"] = dataclasses.asdict(model.settings)
    report |= {"rows": model.rows, "labels": model.classes, "multi_label": model.multi_label}
    if model.settings.classifier != "nb":
        report |= {"gap": model.linear.gap, "passes": model.linear.passes}
    if decision.thresholds is not None:
        report["thresholds"] = dict(zip(model.classes, decision.thresholds, strict=True))
    elif decision.favoured is not None:
        report["thresholds"] = {model.classes[decision.favoured]: decision.favoured_threshold}
    if decision.min_confidence is not None:
        report |= {"min_confidence": decision.min_confidence, "abstain_label": decision.abstain_label}
    return report


def describe_artifact(path: StrPath) -> dict[str, Any]:
    """Also tests every checksum."""
    with open_artifact(path, *MAKERS) as archive:
        archive.verify()
        header = archive.header
        report = {name: header[name] for name in ("kind", "format_version")}
        if header["kind"] == "model":
            return report | describe_model(Model.read(archive))
        own = {name: header[name] for name in ("rows", "entries", "labels") if name in header}
        return report | describe_vectorizer(Vectorizer.read(archive)) | own
