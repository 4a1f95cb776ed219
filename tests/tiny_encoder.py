"""A sentence encoder that is small enough to build in a test. It knows which of three topics each word is about."""

import json
from pathlib import Path

import numpy as np
from onnx import TensorProto, helper, numpy_helper

TOPICS, WORDS_PER_TOPIC, WIDTH = ("food", "sport", "travel"), 1000, 8
WORDS = ["[UNK]", *(f"{number}x{topic}" for topic in range(len(TOPICS)) for number in range(WORDS_PER_TOPIC))]
WORD_VECTORS = np.random.default_rng(0).normal(0, 0.2, (len(WORDS), WIDTH)).astype(np.float32)
WORD_VECTORS[1:] += np.eye(len(TOPICS), WIDTH, dtype=np.float32).repeat(WORDS_PER_TOPIC, axis=0)


def rare_words(rows, seed=0):
    """Texts whose words hardly ever come twice, so that only the encoder can tell their topics."""
    random = np.random.default_rng(seed)
    topics = np.arange(rows) % len(TOPICS)
    texts = [" ".join(f"{number}x{topic}" for number in random.integers(WORDS_PER_TOPIC, size=3)) for topic in topics]
    return texts, [TOPICS[topic] for topic in topics]


def token_vectors(text):
    return WORD_VECTORS[[WORDS.index(word) for word in text.split()]]


def network():
    graph = helper.make_graph(
        [helper.make_node("Gather", ["table", "input_ids"], ["last_hidden_state"])],
        "tiny",
        [helper.make_tensor_value_info("input_ids", TensorProto.INT64, ["texts", "tokens"])],
        [helper.make_tensor_value_info("last_hidden_state", TensorProto.FLOAT, ["texts", "tokens", WIDTH])],
        [numpy_helper.from_array(WORD_VECTORS, "table")],
    )
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 14)], ir_version=8)


def write_encoder(folder, onnx_model=None, files=None):
    """`files` maps more names in the folder to their JSON."""
    tokenizer = {
        "version": "1.0",
        "added_tokens": [],
        "pre_tokenizer": {"type": "Whitespace"},
        "model": {"type": "WordLevel", "unk_token": "[UNK]", "vocab": {word: at for at, word in enumerate(WORDS)}},
    }
    contents = {
        name: json.dumps(value).encode() for name, value in ({"tokenizer.json": tokenizer} | (files or {})).items()
    }
    for name, content in (contents | {"onnx/model.onnx": (onnx_model or network()).SerializeToString()}).items():
        Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
        Path(folder, name).write_bytes(content)
    return str(folder)
