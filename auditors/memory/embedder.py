"""Sentence vectors from a small ONNX model, on the CPU."""

import os
from collections import OrderedDict, defaultdict
from collections.abc import Callable, Sequence
from functools import cached_property
from hashlib import sha256
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from errata.schemas.errors import ErrataError
from errata.schemas.settings.audit import MemorySettings

Vectors = NDArray[np.float32]
Batch = list[list[int]]
"""The tokens of texts of one length."""
Embed = Callable[[Sequence[str]], Vectors]

_MAX_TOKENS = 256  # of a text, and of a batch
_BATCHED_FROM_TEXTS = 250
_RECENT_TEXTS = 4096
_MODEL_FILES = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model_quantized.onnx", "model.onnx")
_CURE = "Put tokenizer.json and model.onnx in a folder and name it in audit.memory.folder"


class NoEmbedder(ErrataError):
    """The model can't be had. What needed it is not evaluated."""


class Embedder:
    def __init__(self, settings: MemorySettings) -> None:
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # or its import reports this machine to Microsoft
        import onnxruntime
        from tokenizers import Tokenizer

        tokenizer, model = _in_folder(settings.folder) if settings.folder else _from_hub(settings.model)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # more gain little on short texts, and spin beside other work
        try:
            self._tokenizer = Tokenizer.from_file(str(tokenizer))
            self._session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
        except Exception as error:  # neither library has an exception class of its own to catch
            raise NoEmbedder(f"Can't load the embedder in {model.parent}: {error}. {_CURE}.") from error
        self._files = tokenizer, model
        self._tokenizer.enable_truncation(_MAX_TOKENS)
        self._tokenizer.no_padding()
        self._inputs = [given.name for given in self._session.get_inputs()]

    @cached_property
    def identity(self) -> str:
        """The same wherever the same files are loaded."""
        return " ".join(sha256(file.read_bytes()).hexdigest()[:16] for file in self._files)

    def embed(self, texts: Sequence[str], run: Callable[[list[Batch]], Vectors] | None = None) -> Vectors:
        """A row of unit length for each text. `run` stands in for this process's own."""
        tokens = [self._tokenizer.encode(text).ids or [0] for text in texts]
        batches = _batches(tokens)
        vectors = (run or self.run)([[tokens[row] for row in batch] for batch in batches])
        return vectors[np.argsort(np.concatenate(batches))]

    def run(self, batches: Sequence[Batch]) -> Vectors:
        return np.vstack([self._run(np.array(batch, dtype=np.int64)) for batch in batches])

    def _run(self, ids: NDArray[np.int64]) -> Vectors:
        feed = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        states = self._session.run(None, {name: feed[name] for name in self._inputs})[0]
        means = states.mean(axis=1) if states.ndim > 2 else states
        return np.asarray(means / np.maximum(np.linalg.norm(means, axis=1, keepdims=True), 1e-9), np.float32)


def _batches(tokens: Sequence[Sequence[int]]) -> list[list[int]]:
    """The rows that go through the model together: those of one length, so that none is padded.

    A batch reads the weights once, which halves the time. But a quantised model scales by the whole
    batch, so a vector then depends a little on its neighbours, and a few texts aren't worth that.
    """
    if len(tokens) < _BATCHED_FROM_TEXTS:
        return [[row] for row in range(len(tokens))]
    by_length = defaultdict(list)
    for row, ids in enumerate(tokens):
        by_length[len(ids)].append(row)
    return [
        rows[start : start + _MAX_TOKENS // length]
        for length, rows in by_length.items()
        for start in range(0, len(rows), _MAX_TOKENS // length)
    ]


class OnDemand:
    """An embedder that is loaded when it is first needed. One try a night is enough."""

    def __init__(self, settings: MemorySettings) -> None:
        self._settings = settings
        self._embedder: Embedder | NoEmbedder | None = None

    def get(self) -> Embedder:
        if self._embedder is None:
            try:
                self._embedder = Embedder(self._settings)
            except NoEmbedder as error:
                self._embedder = error
        if isinstance(self._embedder, NoEmbedder):
            raise NoEmbedder(str(self._embedder))
        return self._embedder

    def embed(self, texts: Sequence[str]) -> Vectors:
        return self.get().embed(texts)


class RecentVectors:
    """Spares embedding again what many tasks share, such as the names of labels."""

    def __init__(self, embed: Embed) -> None:
        self._embed = embed
        self._vectors: OrderedDict[str, Vectors] = OrderedDict()

    def of(self, texts: Sequence[str]) -> list[Vectors]:
        if new := [text for text in dict.fromkeys(texts) if text not in self._vectors]:
            self._vectors.update(zip(new, map(np.copy, self._embed(new)), strict=True))
        for text in texts:
            self._vectors.move_to_end(text)
        vectors = [self._vectors[text] for text in texts]
        while len(self._vectors) > _RECENT_TEXTS:
            self._vectors.popitem(last=False)
        return vectors


def _in_folder(folder: Path) -> tuple[Path, Path]:
    model = next((folder / name for name in _MODEL_FILES if (folder / name).is_file()), None)
    if model is None or not (folder / "tokenizer.json").is_file():
        raise NoEmbedder(f"{folder} (audit.memory.folder) must hold tokenizer.json and model.onnx.")
    return folder / "tokenizer.json", model


def _from_hub(repository: str) -> tuple[Path, Path]:
    from huggingface_hub import hf_hub_download

    problem = ""
    for cached in (True, False):  # once it is here, the network is never asked again
        for name in _MODEL_FILES[:2]:
            try:
                tokenizer, model = (
                    Path(hf_hub_download(repository, file, local_files_only=cached))
                    for file in ("tokenizer.json", name)
                )
            except Exception as error:  # the hub's own errors, httpx's and the disk's
                problem = type(error).__name__
            else:
                return tokenizer, model
    raise NoEmbedder(f"Can't download the embedder {repository} ({problem}). {_CURE}, or go online once.")
