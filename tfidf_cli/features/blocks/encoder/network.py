"""Running an ONNX network that came from a stranger. It may only compute, with ONNX Runtime's own operators."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np

from tfidf_cli.features.blocks.encoder.libraries import library
from tfidf_cli.runtime.array_types import Array

BUILT_IN_DOMAINS = ("", "ai.onnx", "com.microsoft")
# The first holds compiled code or names a file, the next two can run for ever, and the last calls into PyTorch.
REFUSED_OPERATORS = ("EPContext", "Loop", "Scan", "ATen")
TOKEN_OUTPUTS, TEXT_OUTPUT = ("last_hidden_state", "token_embeddings"), "sentence_embedding"
INTEGER_TYPES = {"tensor(int64)": np.int64, "tensor(int32)": np.int32}
FATAL_ONLY = 4  # a log level; errors reach us as exceptions anyway


class Network:
    """Raises ValueError, with the reason, for a file that is unsafe or is not a text encoder."""

    def __init__(self, onnx_file: bytes, pools_itself: bool) -> None:
        runtime = library("onnxruntime")
        _check_safe(library("onnx").load_model_from_string(onnx_file))
        runtime.disable_telemetry_events()
        options = runtime.SessionOptions()
        options.intra_op_num_threads = 1  # each thread takes a text of its own
        options.log_severity_level = FATAL_ONLY
        options.add_session_config_entry("session.load_model_format", "ONNX")  # the format that was just checked
        self._session = runtime.InferenceSession(onnx_file, options, providers=["CPUExecutionProvider"])
        self._input_types = {own.name: INTEGER_TYPES.get(own.type, np.int64) for own in self._session.get_inputs()}
        if unknown := sorted(set(self._input_types) - set(_inputs([0]))):
            raise ValueError(f"its network needs the input {unknown[0]!r}, and not just tokens")
        wanted = [TEXT_OUTPUT] if pools_itself else [*TOKEN_OUTPUTS, TEXT_OUTPUT]
        outputs = [name for name in wanted if any(own.name == name for own in self._session.get_outputs())]
        if not outputs:
            raise ValueError(f"its network has no output called {wanted[0]!r}")
        self._output = outputs[:1]

    def run(self, token_ids: list[int]) -> Array:
        """A vector for each token or, from a network that pools them itself, just one.

        It takes one text at a time. A quantised network scales by the whole batch, so that in a batch a text's
        vector would depend on its neighbours.
        """
        inputs = _inputs(token_ids)
        feed = {name: inputs[name].astype(dtype, copy=False) for name, dtype in self._input_types.items()}
        return np.atleast_2d(self._session.run(self._output, feed)[0][0])


def _inputs(token_ids: list[int]) -> dict[str, Array]:
    ids = np.array([token_ids], np.int64)
    return {
        "input_ids": ids,
        "attention_mask": np.ones_like(ids),
        "token_type_ids": np.zeros_like(ids),
        "position_ids": np.arange(ids.size)[None],
    }


def _check_safe(model: Any) -> None:
    for part in _parts(model):
        kind = part.DESCRIPTOR.name
        if kind == "TensorProto" and (part.external_data or part.data_location != part.DEFAULT):
            raise ValueError("its network reads data from other files")
        if kind == "NodeProto" and (part.domain not in BUILT_IN_DOMAINS or part.op_type in REFUSED_OPERATORS):
            raise ValueError(f"its network uses the operator {part.op_type!r}, which is not allowed")


def _parts(message: Any) -> Iterator[Any]:
    """The protobuf message and all those inside it, such as subgraphs and the tensors of attributes."""
    yield message
    if message.DESCRIPTOR.name == "TensorProto":  # listing its fields would copy its data
        return
    for field, value in message.ListFields():
        if field.message_type:
            for inner in [value] if hasattr(value, "ListFields") else value:
                yield from _parts(inner)
