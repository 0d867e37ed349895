"""What an agent is shown. Gold has no place here, unless an oracle run hands it over."""

from typing import Annotated, Protocol, cast

from pydantic import BaseModel, BeforeValidator, PlainSerializer, SerializationInfo, ValidationInfo

from .answers import AnswerForm


class Blobs(Protocol):
    """Pydantic context under which notes and images are stored once, and written as their hash."""

    def put(self, content: str | bytes) -> str: ...

    def get(self, digest: str) -> bytes: ...


def _store(content: str | bytes, info: SerializationInfo) -> object:
    return {"blob": cast(Blobs, info.context).put(content)} if info.context else content


def _fetch(value: object, info: ValidationInfo) -> object:
    if isinstance(value, dict) and info.context:
        return cast(Blobs, info.context).get(str(cast(dict[str, object], value).get("blob")))
    return cast(object, value)


class Document(BaseModel, frozen=True):
    name: str
    text: Annotated[str, BeforeValidator(_fetch), PlainSerializer(_store)]


class Image(BaseModel, frozen=True, ser_json_bytes="base64"):
    name: str
    media_type: str
    data: Annotated[bytes, BeforeValidator(_fetch), PlainSerializer(_store)]


class Oracle(BaseModel, frozen=True):
    """Gold that is handed over on purpose, to an arm whose name says so."""

    calculator: str | None = None
    inputs: dict[str, bool | float | str] | None = None


class Turn(BaseModel, frozen=True):
    prompt: str
    form: AnswerForm
    documents: tuple[Document, ...] = ()
    images: tuple[Image, ...] = ()
    oracle: Oracle | None = None

    @property
    def text(self) -> str:
        """All of its documents."""
        return "\n\n".join(document.text for document in self.documents)
