"""Hybrid search over short documents: Chroma for meaning, and SQLite's BM25 for the words themselves."""

import re
import sqlite3
import threading
import uuid
import weakref
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from typing import Any, NamedTuple

from ..calculators import WorkupError
from .embedding import embed

Embedder = Callable[[Sequence[str]], Sequence[Any]]

_LEXICAL_WEIGHT = 0.25
_CANDIDATES = 100
"""How many documents each method proposes, at least."""
_MOST_TERMS = 200
_STOP_WORDS = frozenset(
    re.findall(
        r"\w+",
        """a an and are as at be by can do does for from has have how i if in is it of on or s should that the
        their this to was were what when which who will with would you your""",
    )
)
_chroma_lock = threading.Lock()


class Match(NamedTuple):
    id: str
    score: float
    """At most 1. It orders the matches of one query and is not a probability."""


class Index:
    """An in-memory index of (id, text) documents, built on the first search. Safe to share between threads.

    The embedder reads about 200 words of a document, so split a long text into sections.
    """

    def __init__(self, documents: Iterable[tuple[str, str]], embedder: Embedder = embed) -> None:
        pairs = list(documents)
        self._ids, self._texts = [id for id, _ in pairs], [_encodable(text) for _, text in pairs]
        if repeated := [id for id, count in Counter(self._ids).items() if count > 1]:
            raise WorkupError(f"Two documents of one index have the id {repeated[0]!r}.")
        self._embed = embedder
        self._lock = threading.Lock()
        self._stores: tuple[Any, sqlite3.Connection] | None = None

    def search(self, query: str, k: int = 3) -> list[Match]:
        """The k best documents, best first. A query without a word finds nothing."""
        if k < 0:
            raise WorkupError(f"The number of search results cannot be negative, but is {k}.")
        words = re.findall(r"[^\W_]+", query.lower())
        if not (k and words and self._ids):
            return []
        limit = min(max(k, _CANDIDATES), len(self._ids))
        with self._lock:
            vectors, table = self._stores = self._stores or self._build()
            near = vectors.query(
                query_embeddings=self._embed([query]), n_results=limit, include=["distances"]
            )
            lexical = _bm25(table, words, limit)
        cosine = {int(row): 1 - gap for row, gap in zip(near["ids"][0], near["distances"][0], strict=True)}
        floor = min(cosine.values())
        # Scores are blended, not ranks, so that a clear lead in either method survives.
        scores = {
            row: (1 - _LEXICAL_WEIGHT) * cosine.get(row, floor) + _LEXICAL_WEIGHT * lexical.get(row, 0)
            for row in sorted(cosine | lexical)
        }
        return [
            Match(self._ids[row], scores[row]) for row in sorted(scores, key=lambda row: -scores[row])[:k]
        ]

    def _build(self) -> tuple[Any, sqlite3.Connection]:
        embeddings = list(self._embed(self._texts))
        table = sqlite3.connect(":memory:", check_same_thread=False)
        weakref.finalize(self, table.close)
        try:
            table.execute("CREATE VIRTUAL TABLE documents USING fts5(text, tokenize='porter unicode61')")
        except sqlite3.OperationalError as error:
            raise WorkupError(f"Search needs a Python whose SQLite has FTS5 ({error}).") from error
        table.executemany("INSERT INTO documents(rowid, text) VALUES (?, ?)", enumerate(self._texts))
        with _chroma_lock:
            server = _chroma()
        vectors = _collection(server)
        weakref.finalize(self, server.delete_collection, vectors.name).atexit = False
        rows, batch = [str(row) for row in range(len(embeddings))], server.get_max_batch_size()
        for at in range(0, len(rows), batch):
            vectors.add(ids=rows[at : at + batch], embeddings=embeddings[at : at + batch])
        return vectors, table


def _encodable(text: str) -> str:
    return text.encode(errors="replace").decode()


def _bm25(table: sqlite3.Connection, words: list[str], limit: int) -> dict[int, float]:
    """Each matching row's score, as a share of the best."""
    terms = [word for word in dict.fromkeys(words) if word not in _STOP_WORDS][:_MOST_TERMS]
    if not terms:
        return {}
    rows = table.execute(
        "SELECT rowid, rank FROM documents WHERE documents MATCH ? ORDER BY rank LIMIT ?",
        (" OR ".join(f'"{term}"' for term in terms), limit),
    ).fetchall()
    return {row: rank / rows[0][1] for row, rank in rows}


def _collection(server: Any) -> Any:
    from chromadb.api.models.Collection import Collection

    # Every in-memory Chroma of a process shares one store, so only the name keeps indexes apart.
    name = f"workup-{uuid.uuid4().hex}"
    model = server.create_collection(name, metadata={"hnsw:space": "cosine", "hnsw:num_threads": 1})
    return Collection(server, model, embedding_function=None)


@cache
def _chroma() -> Any:
    """Chroma's embedded server.

    `EphemeralClient` is avoided: a process may have only one set of settings for it, so ours would clash
    with those of a program that uses Chroma too.
    """
    _import_chroma()
    from chromadb.api import ServerAPI
    from chromadb.config import Settings, System

    # Unlike the constructor, this reads neither the environment nor a .env file.
    system = System(Settings.model_construct(is_persistent=False, anonymized_telemetry=False))
    server = system.instance(ServerAPI)
    system.start()
    return server


def _import_chroma() -> None:
    """Chroma parses the environment and ./.env on import, and fails on a value that it cannot read."""
    from importlib import import_module

    try:
        import_module("chromadb")
    except ValueError:
        import sys
        from unittest.mock import patch

        for name in [name for name in sys.modules if name.partition(".")[0] == "chromadb"]:
            del sys.modules[name]
        from pydantic import BaseModel

        with patch("pydantic_settings.BaseSettings.__init__", BaseModel.__init__):
            import_module("chromadb")
