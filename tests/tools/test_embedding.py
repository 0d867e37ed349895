import huggingface_hub
import numpy as np
import pytest

from workup.tools import embedding
from workup.tools.embedding import EmbedderError, embed


def test_similarities_match_those_published_for_the_model():
    # From the quick start of the Sentence Transformers documentation.
    lovely, sunny, stadium = embed(
        ["The weather is lovely today.", "It's so sunny outside!", "He drove to the stadium."]
    )
    assert [lovely @ sunny, lovely @ stadium, sunny @ stadium] == pytest.approx(
        [0.6660, 0.1046, 0.1411], abs=1e-3
    )


def test_any_text_gives_a_unit_vector():
    vectors = embed(["", "\ud800", "word " * 2000])
    assert np.linalg.norm(vectors, axis=1) == pytest.approx([1, 1, 1])


def unreachable(*args, **kwargs):
    raise OSError("no route")


def test_a_cached_model_is_not_asked_for_again(monkeypatch):
    embed(["downloads the model if need be"])
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", unreachable)
    _, session = embedding._model.__wrapped__()
    assert session.get_session_options().intra_op_num_threads == 1


def test_a_failed_download_says_what_to_do(monkeypatch):
    monkeypatch.setattr(huggingface_hub, "try_to_load_from_cache", lambda *args, **kwargs: None)
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", unreachable)
    with pytest.raises(EmbedderError, match=r"hf download Xenova/all-MiniLM-L6-v2 .* no route"):
        embedding._model.__wrapped__()


def test_a_damaged_cache_says_what_to_do(monkeypatch, tmp_path):
    (damaged := tmp_path / "file").write_text("cut off")
    monkeypatch.setattr(huggingface_hub, "try_to_load_from_cache", lambda *args, **kwargs: str(damaged))
    with pytest.raises(EmbedderError, match="hf cache rm"):
        embedding._model.__wrapped__()
