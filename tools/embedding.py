"""Sentence embeddings from a small ONNX model, without torch."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING, Any

from ..calculators import WorkupError

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

MODEL = "Xenova/all-MiniLM-L6-v2"
REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
_MAX_TOKENS = 256
"""The length at which the model's authors cut its input."""


class EmbedderError(WorkupError):
    """The embedding model could not be downloaded or loaded."""


def embed(texts: Sequence[str]) -> list[NDArray[np.float32]]:
    """A unit vector for each text, from its first 256 tokens. The model is loaded on first use."""
    import numpy as np

    vectors: list[NDArray[np.float32]] = []
    # One at a time: on one thread a batch is no faster, and its padding is wasted work.
    for text in texts:
        tokenizer, session = _model()
        # The tokenizer refuses the lone surrogates that JSON from a model can hold.
        ids = np.array([tokenizer.encode(text.encode(errors="replace").decode()).ids], dtype=np.int64)
        feed = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        mean = session.run(None, feed)[0][0].mean(axis=0)
        vectors.append(mean / np.linalg.norm(mean))
    return vectors


@cache
def _model() -> tuple[Any, Any]:
    import onnxruntime
    import tokenizers

    runtime: Any = onnxruntime
    runtime.disable_telemetry_events()
    options = runtime.SessionOptions()
    # A local language model needs the other cores.
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    options.add_session_config_entry("session.inter_op.allow_spinning", "0")
    # Not the quantised weights, whose results vary with the processor.
    vocabulary, weights = _fetch("tokenizer.json"), _fetch("onnx/model.onnx")
    try:
        tokenizer: Any = tokenizers.Tokenizer.from_file(vocabulary)
        session = runtime.InferenceSession(weights, options, providers=["CPUExecutionProvider"])
    except Exception as error:  # Neither library has an exception type of its own to catch.
        raise EmbedderError(
            f"The cached copy of {MODEL} cannot be loaded ({error}). "
            f"Remove it with `hf cache rm model/{MODEL}` and run again."
        ) from error
    tokenizer.no_padding()
    tokenizer.enable_truncation(_MAX_TOKENS)
    return tokenizer, session


def _fetch(filename: str) -> str:
    import huggingface_hub

    hub: Any = huggingface_hub
    if isinstance(cached := hub.try_to_load_from_cache(MODEL, filename, revision=REVISION), str):
        return cached
    try:
        return hub.hf_hub_download(MODEL, filename, revision=REVISION)
    except Exception as error:  # The hub's HTTP library, and so its errors, differ between versions.
        raise EmbedderError(
            f"Search needs the embedding model {MODEL} (90 MB), which could not be downloaded from Hugging "
            f"Face. Check the connection, and that HF_HUB_OFFLINE is not set. For a machine without network, "
            f"run `hf download {MODEL} tokenizer.json onnx/model.onnx --revision {REVISION}` elsewhere and "
            f"copy the cache folder (HF_HOME) over. Cause: {error}"
        ) from error
