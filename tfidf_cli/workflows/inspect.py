"""Describing what an artifact holds."""

from __future__ import annotations

from dataclasses import field

from tfidf_cli.artifacts.format import KINDS
from tfidf_cli.artifacts.reader import open_artifact
from tfidf_cli.features.blocks.ngrams.block import NgramBlock
from tfidf_cli.features.features_file import FeaturesSummary
from tfidf_cli.features.vectorizer import Vectorizer
from tfidf_cli.files import StrPath
from tfidf_cli.frozen import frozen
from tfidf_cli.json_form import FLATTENED, OMITTED_IF_NONE
from tfidf_cli.models.decisions.decision import SingleLabelDecision
from tfidf_cli.models.model import Model
from tfidf_cli.settings.blocks import DEFAULT_KIND, BlockSettings
from tfidf_cli.settings.config import Values
from tfidf_cli.settings.declaration import as_dict, non_default


@frozen
class VectorizerDescription:
    vocabulary: int
    documents: int
    fingerprint: str
    unicode_version: str
    stemmer_version: str | None = field(metadata=OMITTED_IF_NONE)
    encoder: str | None = field(metadata=OMITTED_IF_NONE)  # with its revision
    settings: dict[str, Values]  # by section, as in a config


@frozen
class Abstention:
    min_confidence: float
    abstain_label: str


@frozen
class Convergence:
    gap: float
    passes: int


@frozen
class ModelDescription:
    vectorizer: VectorizerDescription = field(metadata=FLATTENED)
    rows: int
    labels: list[str]
    multi_label: bool
    convergence: Convergence | None = field(metadata=FLATTENED)
    thresholds: dict[str, float] | None = field(metadata=OMITTED_IF_NONE)
    abstention: Abstention | None = field(metadata=FLATTENED)


@frozen
class Term:
    term: str
    idf: float


@frozen
class Inspection:
    kind: str
    format_version: int
    description: VectorizerDescription | ModelDescription = field(metadata=FLATTENED)
    features: FeaturesSummary | None = field(metadata=FLATTENED)
    terms: list[Term] | None = field(metadata=OMITTED_IF_NONE)


def inspect(path: StrPath, with_terms: bool = False) -> Inspection:
    """Also tests every checksum."""
    with open_artifact(path, *KINDS) as artifact:
        artifact.verify_checksums()
        kind = artifact.header["kind"]
        model = Model.read(artifact) if kind == "model" else None
        vectorizer = model.vectorizer if model else Vectorizer.read(artifact)
        return Inspection(
            kind,
            artifact.header["format_version"],
            describe_model(model) if model else describe_vectorizer(vectorizer),
            features=FeaturesSummary.read(artifact) if kind == "features" else None,
            terms=list(map(Term, vectorizer.term_strings().tolist(), vectorizer.idf.tolist(), strict=True))
            if with_terms
            else None,
        )


def describe_vectorizer(vectorizer: Vectorizer) -> VectorizerDescription:
    blocks = list(map(_block_values, vectorizer.settings))
    is_one_plain_block = len(blocks) == 1 and "kind" not in blocks[0]
    stemmer_versions = (block.stemmer_version for block in vectorizer.blocks if isinstance(block, NgramBlock))
    return VectorizerDescription(
        vectorizer.width,
        vectorizer.documents,
        vectorizer.fingerprint,
        vectorizer.unicode_version,
        stemmer_version=next(filter(None, stemmer_versions), None),
        encoder=next(filter(None, (getattr(block, "full_name", None) for block in vectorizer.blocks)), None),
        settings={
            "data": non_default(vectorizer.remembered_columns),
            "vectorizer": blocks[0] if is_one_plain_block else {"blocks": blocks},
        },
    )


def _block_values(block: BlockSettings) -> Values:
    return as_dict(block) if block.kind == DEFAULT_KIND else {"kind": block.kind, **as_dict(block)}


def describe_model(model: Model) -> ModelDescription:
    vectorizer, decision, training = describe_vectorizer(model.vectorizer), model.decision, model.training
    vectorizer.settings["classifier"] = as_dict(model.settings)
    abstention = None
    if isinstance(decision, SingleLabelDecision) and decision.min_confidence is not None:
        abstention = Abstention(decision.min_confidence, decision.abstain_label)
    return ModelDescription(
        vectorizer,
        training.rows,
        model.labels.classes,
        model.labels.multi_label,
        convergence=Convergence(training.gap, training.passes) if training.passes else None,
        thresholds=decision.stored_thresholds(model.labels),
        abstention=abstention,
    )
