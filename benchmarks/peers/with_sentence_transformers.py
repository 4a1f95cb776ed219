"""with_sentence_transformers.py CSV OUT.npy: encode the texts, and print the seconds that encoding alone took."""

import csv
import sys
import time

import numpy as np
from sentence_transformers import SentenceTransformer

source, output = sys.argv[1:]
with open(source, newline="", encoding="utf-8") as file:
    texts = [row["text"] for row in csv.DictReader(file)]
model = SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2", device="cpu")
model.max_seq_length = 128  # as in the ONNX copy's tokenizer
model.encode(texts[:32])
started = time.perf_counter()
vectors = model.encode(texts)
print(time.perf_counter() - started)
np.save(output, vectors)
