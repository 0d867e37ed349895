"""From `PROVIDER/NAME` to a chat model."""

import os
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from pydantic import SecretStr

from ...calculators import WorkupError
from ..json_text import Json
from .base import ChatModel
from .sampling import Sampling


@dataclass(frozen=True)
class Server:
    base_url: str
    key_variable: str = ""
    hosted: bool = False
    """Its key is required, and goes to its own address only."""
    extra_body: Json = field(default_factory=Json)
    context_hint: str = "Raise the server's context length."


SERVERS = {
    "vllm": Server("http://localhost:8000/v1", "VLLM_API_KEY", context_hint="Raise --max-model-len."),
    "ollama": Server("http://localhost:11434/v1", context_hint="Raise OLLAMA_CONTEXT_LENGTH on the server."),
    "llamacpp": Server("http://127.0.0.1:8080/v1", "LLAMA_API_KEY", context_hint="Raise --ctx-size."),
    "openrouter": Server(
        "https://openrouter.ai/api/v1",
        "OPENROUTER_API_KEY",
        hosted=True,
        # Left alone, OpenRouter may pick a host that ignores settings or keeps notes, and cut long prompts.
        extra_body={
            "provider": {"require_parameters": True, "data_collection": "deny"},
            "plugins": [{"id": "context-compression", "enabled": False}],
        },
    ),
}


def load_model(name: str, sampling: Sampling | None = None, base_url: str | None = None) -> ChatModel:
    """The model named `PROVIDER/NAME`. Nothing is downloaded or contacted until its first call."""
    provider, _, model = name.partition("/")
    sampling = sampling or Sampling()
    if not model or provider not in ("hf", *SERVERS):
        providers = ", ".join(f"{known}/" for known in ("hf", *SERVERS))
        raise WorkupError(f"A model is named PROVIDER/NAME, not {name!r}. The providers are {providers}.")
    if provider == "hf":
        return _local_model(model, sampling)

    from .server import ServerModel

    server = SERVERS[provider]
    url = _checked(base_url) if base_url else server.base_url
    key = os.environ.get(server.key_variable, "").strip()
    if server.hosted and urlsplit(url)[:2] != urlsplit(server.base_url)[:2]:
        key = ""
    elif server.hosted and not key:
        raise WorkupError(f"{provider}/ needs a key: set {server.key_variable}.")
    return ServerModel(
        model=model,
        sampling=sampling,
        base_url=url,
        api_key=SecretStr(key) if key else None,
        key_variable=server.key_variable,
        extra_body=server.extra_body,
        context_hint=server.context_hint,
    )


def _local_model(model: str, sampling: Sampling) -> ChatModel:
    if sampling.reasoning_effort:
        raise WorkupError("hf/ models take no reasoning effort.")
    try:
        from .local.model import LocalModel
    except ModuleNotFoundError as error:
        raise WorkupError(
            f"hf/ models need the `local` extra ({error.name} is missing). "
            'In a clone of workup, run: pip install ".[local]"'
        ) from None
    return LocalModel(model=model, sampling=sampling)


def _checked(base_url: str) -> str:
    try:
        parts = urlsplit(base_url)
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        parts, valid = None, False
    if not (valid and parts):
        raise WorkupError("--base-url must be an address such as http://localhost:8000/v1.")
    if parts.username or parts.query:
        raise WorkupError(
            "--base-url is saved with the run, so give a key in the provider's variable instead."
        )
    path = parts.path.rstrip("/").removesuffix("/chat/completions") or "/v1"
    return f"{parts.scheme}://{parts.netloc}{path}"
