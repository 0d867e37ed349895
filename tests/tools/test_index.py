import gc
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from workup.calculators import WorkupError
from workup.tools import index as index_module
from workup.tools.index import Index

SECTIONS = {
    "kidney": "Creatinine rose and dialysis was started.",
    "heart": "The electrocardiogram showed a myocardial infarction.",
    "social": "She lives with her daughter and never smoked.",
}


def alike(texts):
    return [[1.0, 0.0] for _ in texts]


@pytest.fixture(scope="module")
def index():
    return Index(SECTIONS.items())


def test_meaning_finds_a_document_that_shares_no_word(index):
    assert index.search("renal failure")[0].id == "kidney"
    assert index.search("tobacco use")[0].id == "social"


def test_word_stems_decide_where_meaning_cannot():
    assert Index(SECTIONS.items(), alike).search("smoking")[0].id == "social"


def test_indexes_do_not_see_each_others_documents(index):
    other = Index([("other", "Renal failure.")])
    assert [match.id for match in other.search("renal failure", 10)] == ["other"]
    assert {match.id for match in index.search("renal failure", 10)} == set(SECTIONS)


def test_a_discarded_index_frees_its_collection():
    index = Index(SECTIONS.items(), alike)
    index.search("dialysis")
    gc.collect()
    before = index_module._chroma().count_collections()
    del index
    assert index_module._chroma().count_collections() == before - 1


def test_threads_share_one_build():
    sizes = []
    index = Index(SECTIONS.items(), lambda texts: sizes.append(len(texts)) or alike(texts))
    with ThreadPoolExecutor(4) as pool:
        assert {found[0].id for found in pool.map(index.search, ["dialysis"] * 8)} == {"kidney"}
    assert sizes.count(3) == 1


def test_nothing_to_search_finds_nothing(index):
    assert Index([]).search("dialysis") == index.search(" ?") == index.search("dialysis", 0) == []


def test_bad_arguments_are_named(index):
    with pytest.raises(WorkupError, match="id 'a'"):
        Index([("a", "one"), ("a", "two")])
    with pytest.raises(WorkupError, match="negative"):
        index.search("dialysis", -1)


@given(st.text() | st.sampled_from(['"', "NOT (", "text:* NEAR", "\0", "\ud800"]))
def test_any_query_gives_matches_in_order(index, noise):
    scores = [match.score for match in index.search(f"dialysis {noise}", 2)]
    assert len(scores) == 2
    assert 1 >= scores[0] >= scores[1]


@pytest.mark.parametrize("dotenv", [b"PERSIST_DIRECTORY=kept\n", b"CHROMA_SERVER_HTTP_PORT=none\n# \xff"])
def test_chroma_settings_around_the_process_are_ignored(tmp_path, dotenv):
    (tmp_path / ".env").write_bytes(dotenv)
    settings = {"IS_PERSISTENT": "1", "CHROMA_API_IMPL": "no.such.Class", "ANONYMIZED_TELEMETRY": "1"}
    script = """
from workup.tools.index import Index, _chroma
found = Index([("a", "text")], lambda texts: [[1.0, 0.0]]).search("text")
print(found[0].id, _chroma().get_settings().anonymized_telemetry)
"""
    done = subprocess.run(
        [sys.executable, "-c", script],
        cwd=tmp_path,
        env=os.environ | settings,
        capture_output=True,
        text=True,
    )
    assert done.stdout == "a False\n", done.stderr
    assert [path.name for path in tmp_path.iterdir()] == [".env"]
