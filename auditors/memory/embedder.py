"""Sentence vectors from a small ONNX model, on the CPU."""

from collections import OrderedDict
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from errata.schemas.errors import ErrataError
from errata.schemas.settings.audit import MemorySettings

Vectors = NDArray[np.float32]
Embed = Callable[[Sequence[str]], Vectors]

_MAX_TOKENS = 256
_RECENT_TEXTS = 4096
_MODEL_FILES = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model_quantized.onnx", "model.onnx")
_CURE = "Put tokenizer.json and model.onnx in a folder and name it in audit.memory.folder"


class NoEmbedder(ErrataError):
    """The model can't be had. What needed it is not evaluated."""


class Embedder:
    def __init__(self, settings: MemorySettings) -> None:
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
        self._tokenizer.enable_truncation(_MAX_TOKENS)
        self._tokenizer.no_padding()
        self._inputs = [given.name for given in self._session.get_inputs()]

    def embed(self, texts: Sequence[str]) -> Vectors:
        """A row of unit length for each text."""
        # One at a time: a quantised model scales by the whole batch, so a text's vector would
        # depend on its neighbours.
        return np.stack([self._vector(text) for text in texts])

    def _vector(self, text: str) -> Vectors:
        ids = np.array([self._tokenizer.encode(text).ids or [0]], dtype=np.int64)
        feed = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        states = self._session.run(None, {name: feed[name] for name in self._inputs})[0][0]
        mean = np.atleast_2d(states).mean(axis=0)
        return np.asarray(mean / max(np.linalg.norm(mean), 1e-9), dtype=np.float32)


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
