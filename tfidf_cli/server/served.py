"""A model that is ready to serve, and replacing it when its file changes."""

from __future__ import annotations

import asyncio
import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from tfidf_cli.artifacts.reader import open_artifact
from tfidf_cli.data.texts import JOINED_TEXT, Texts
from tfidf_cli.errors import TfidfError
from tfidf_cli.features.vectorizer import column_read_by, prepare
from tfidf_cli.models.model import Model
from tfidf_cli.notes import note, warn
from tfidf_cli.runtime.arrays.strings import Strings
from tfidf_cli.server.fields import TEXT
from tfidf_cli.server.settings import ServerSettings
from tfidf_cli.settings.blocks import EncoderSettings
from tfidf_cli.workflows.explain import can_explain
from tfidf_cli.workflows.predict import ReasonRequest, predict_with_reasons

SECONDS_BETWEEN_CHECKS = 0.5

FileState = tuple[int, ...] | None


@dataclass(frozen=True, eq=False)
class Served:
    model: Model
    checksum: str  # of its file, which tells one model from another
    fields: dict[str, str]  # the kind of each key that a record needs
    joined_fields: tuple[str, ...]  # those that are joined into one text

    @classmethod
    def load(cls, settings: ServerSettings) -> Served:
        with open_artifact(settings.model, "model") as artifact:
            model, checksum = Model.read(artifact), str(artifact.header["checksum"])
        model = model.with_abstention(settings.min_confidence, settings.abstain_label)
        remembered = model.vectorizer.remembered_columns.text_column
        joined = tuple(name for name in remembered if not name.isdecimal()) or (TEXT,)
        fields: dict[str, str] = {}
        for block in sorted(model.vectorizer.settings, key=lambda block: not block.reads_text):
            for name in joined if (key := column_read_by(block)) == JOINED_TEXT else [str(key)]:
                fields.setdefault(name, TEXT if block.reads_text else block.kind)
        _warm_up(model)
        return cls(model, checksum, fields, joined)

    @cached_property
    def is_slow(self) -> bool:
        """Whether even one short text takes too long for the event loop."""
        return any(isinstance(block, EncoderSettings) for block in self.model.vectorizer.settings)


def _warm_up(model: Model) -> None:
    """Build the lookup tables and load the kernels now, and find out now if the model cannot run."""
    texts = Texts({key: Strings.of([""]) for key in model.vectorizer.columns_read})
    prepared = prepare(texts, model.vectorizer.settings)
    model.predict_rows(rows := model.vectorizer.transform_prepared(prepared))
    if can_explain(model):
        predict_with_reasons(model, texts, prepared, rows, ReasonRequest(1))


class ModelFile:
    """A request reads `served` once, so that one model answers all of it."""

    def __init__(self, settings: ServerSettings) -> None:
        self._settings = settings
        self._state = self._read_state()  # first, so that a change during the load is noticed
        self.served = Served.load(settings)

    def _read_state(self) -> FileState:
        try:
            status = os.stat(self._settings.model)
        except OSError, ValueError:  # it is being replaced, or is a URL
            return None
        return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns

    async def watch(self, on_reload: Callable[[bool], None]) -> None:
        """Runs until it is cancelled. `on_reload` is told whether each attempt worked."""
        while True:
            await asyncio.sleep(SECONDS_BETWEEN_CHECKS)
            if (state := self._read_state()) not in (None, self._state):
                self._state = state
                on_reload(await asyncio.to_thread(self._reload))

    def _reload(self) -> bool:
        try:
            self.served = Served.load(self._settings)
        except Exception as error:  # whatever is wrong with the file, the server must go on
            cause = error if isinstance(error, TfidfError) else repr(error)
            warn(f"Still serving the model with checksum {self.served.checksum}. {cause}")
            return False
        note(f"Now serving the new {self._settings.model}, with checksum {self.served.checksum}.")
        return True
