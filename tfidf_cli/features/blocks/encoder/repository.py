"""Making an `Encoder` from the files of a sentence-transformers model, in a folder or on the Hugging Face Hub."""

from __future__ import annotations

import json
import os
import re
from pathlib import Path
from typing import Any

from tfidf_cli.errors import DataError, FileError, SettingError
from tfidf_cli.features.blocks.encoder.encoder import Encoder
from tfidf_cli.features.blocks.encoder.libraries import library
from tfidf_cli.notes import progress
from tfidf_cli.settings.blocks import ENGLISH_ENCODER, POOLINGS, TOKEN_LIMITS, EncoderSettings

# In order of choice. The quantised ones are a quarter of the size, twice as fast and about as accurate.
ONNX_FILES = ("onnx/model_quantized.onnx", "onnx/model_quint8_avx2.onnx", "onnx/model.onnx", "model.onnx")
CONFIG_FILES = ("modules.json", "*config*.json", "tokenizer.json")
MAX_ONNX_BYTES = 2**31 - 1  # protobuf's limit; a larger network keeps its weights in other files
USUAL_MAX_TOKENS = 512
LONGEST_TIMEOUT = 86_400  # seconds; a huge value in the environment, meant as "never", overflows in the HTTP client
PLAIN_MODULES = ("Transformer", "Pooling", "Normalize")  # those that are done here if the network does not do them
OLD_POOLING_KEYS = {"mean_tokens": "mean", "cls_token": "cls", "max_tokens": "max"}
_is_name_on_hub = re.compile(r"\w[\w.-]*/[\w.-]+(@[\w./-]+)?").fullmatch


class Repository:
    """All files come from one revision."""

    def __init__(self, name_or_folder: str) -> None:
        self._folder = Path(os.path.abspath(os.path.expanduser(name_or_folder)))
        self.name, self.revision = self._folder.name, None  # a model is shared, so it must not record a whole path
        if self._folder.is_dir():
            return
        if not _is_name_on_hub(name_or_folder):
            raise SettingError(f"The encoder {name_or_folder!r} is neither a folder nor a name like {ENGLISH_ENCODER}.")
        self.name, _, wanted_revision = name_or_folder.partition("@")
        self._folder = self._download(CONFIG_FILES, wanted_revision or None)
        self.revision = self._folder.name  # the commit

    @property
    def pinned_name(self) -> str:
        """What fetches these very files again, from any working folder."""
        return f"{self.name}@{self.revision}" if self.revision else str(self._folder)

    def _download(self, patterns: tuple[str, ...], revision: str | None) -> Path:
        hub, hub_utilities = library("huggingface_hub"), library("huggingface_hub.utils")
        constants = library("huggingface_hub.constants")
        constants.HF_HUB_ETAG_TIMEOUT = min(constants.HF_HUB_ETAG_TIMEOUT, LONGEST_TIMEOUT)
        progress(f"Fetching {self.name}")
        try:
            with hub_utilities.disable_progress_bars():
                return Path(hub.snapshot_download(self.name, revision=revision, allow_patterns=list(patterns)))
        except Exception as error:  # its errors come from several HTTP libraries
            raise FileError(
                f"The encoder {self.name} is not a folder here, and cannot be fetched from the Hugging Face Hub "
                f"({type(error).__name__}). Check the name, the revision and the connection."
            ) from None

    def encoder(self, settings: EncoderSettings) -> Encoder:
        """Whatever the settings leave open is taken from the model's own files."""
        onnx_file = self._onnx_file((settings.onnx_file,) if settings.onnx_file else ONNX_FILES)
        try:
            return Encoder(
                self.name,
                onnx_file.read_bytes(),
                (self._folder / "tokenizer.json").read_bytes(),
                settings.pooling or self._pooling(),
                settings.max_tokens or self._max_tokens(),
                self._prefix() if settings.prefix is None else settings.prefix,
                lowercase=bool(self._json("sentence_bert_config.json").get("do_lower_case")),
            )
        except DataError:
            raise
        except (OSError, ValueError, LookupError, TypeError, AttributeError) as error:
            raise DataError(f"The encoder {self.name} has a missing or damaged file ({error}).") from None

    def _onnx_file(self, choices: tuple[str, ...]) -> Path:
        for name in choices:
            if self.revision and not (self._folder / name).is_file():
                self._download((name,), self.revision)
            if (path := self._folder / name).is_file():
                if path.stat().st_size > MAX_ONNX_BYTES:
                    raise DataError(f"The encoder {self.name} is over the limit of 2 GB. Choose a smaller model.")
                return path
        raise DataError(
            f"The encoder {self.name} has none of the files {', '.join(choices)}. Choose a model that has an ONNX "
            f"file, such as {ENGLISH_ENCODER}, or name the file with `onnx_file` in its block."
        )

    def _json(self, name: str) -> Any:
        path = self._folder / name
        return json.loads(path.read_bytes()) if path.is_file() else {}

    def _pooling(self) -> str | None:
        """The names of modules are only compared. None is ever imported."""
        folders = {module["type"].rpartition(".")[2]: module["path"] for module in self._json("modules.json")}
        if not set(folders) <= set(PLAIN_MODULES):
            return None
        config = self._json(f"{folders.get('Pooling', '1_Pooling')}/config.json")
        marked = [key.removeprefix("pooling_mode_") for key, on in config.items() if "_mode_" in key and on]
        modes = config.get("pooling_mode") or [OLD_POOLING_KEYS.get(key, key) for key in marked] or "mean"
        first, *others = [modes] if isinstance(modes, str) else modes
        leaves_out_prefix = self._prefix() and not config.get("include_prompt", True)
        return first if first in POOLINGS and not others and not leaves_out_prefix else None

    def _max_tokens(self) -> int:
        stated = self._json("sentence_bert_config.json").get("max_seq_length")
        truncation = (self._json("tokenizer.json").get("truncation") or {}).get("max_length")
        longest = min(self._json("tokenizer_config.json").get("model_max_length", USUAL_MAX_TOKENS), USUAL_MAX_TOKENS)
        fewest, most = TOKEN_LIMITS
        return min(max(int(stated or truncation or longest), fewest), most)

    def _prefix(self) -> str:
        config = self._json("config_sentence_transformers.json")
        return str((config.get("prompts") or {}).get(config.get("default_prompt_name")) or "")
