"""The chat model behind `hf/`."""

import asyncio
import json
import zlib
from typing import Any

import jinja2
import llguidance.hf
import transformers
from langchain_core.messages import AIMessage
from llguidance import LLMatcher, LLTokenizer
from pydantic import PrivateAttr

from ...json_text import Json, as_object
from ..base import ChatModel
from ..errors import FatalError, NoToolsError, PromptTooLongError
from ..wire import read_message
from .engine import Engine, Request
from .network import Network


class LocalModel(ChatModel):
    """A Hugging Face model, by name or folder. It loads on its first call."""

    _engine: Engine | None = PrivateAttr(None)
    _tokenizer: Any = PrivateAttr()
    _vocabulary: LLTokenizer = PrivateAttr()

    def _load(self) -> Engine:
        library: Any = transformers
        library.logging.disable_progress_bar()
        try:
            self._tokenizer = library.AutoTokenizer.from_pretrained(self.model)
            if not self._tokenizer.chat_template:
                raise FatalError(f"{self.model} has no chat template. Use an instruction-tuned model.")
            network = Network(self.model)
        except (OSError, ValueError) as error:
            raise FatalError(f"Cannot load {self.model} from Hugging Face or a folder: {error}") from None
        declared: int | list[int] | None = network.model.generation_config.eos_token_id
        candidates = [self._tokenizer.eos_token_id, *(declared if isinstance(declared, list) else [declared])]
        ends = [token for token in dict.fromkeys(candidates) if token is not None]
        self._vocabulary = llguidance.hf.from_tokenizer(self._tokenizer, network.config.vocab_size, ends)
        return Engine(network, set(ends))

    async def complete(self, request: Json, sample: str) -> AIMessage:
        engine = self._engine = self._engine or self._load()
        uses_tools = "tools" in request or any(message["role"] == "tool" for message in request["messages"])
        if uses_tools and "tools" not in str(self._tokenizer.chat_template):
            raise NoToolsError(f"The chat template of {self.model} has no place for tools.")
        messages = [_with_parsed_calls(message) for message in request["messages"]]
        try:
            text = self._tokenizer.apply_chat_template(
                messages, tools=request.get("tools"), add_generation_prompt=True, tokenize=False
            )
        except jinja2.TemplateError as error:
            raise FatalError(f"The chat template of {self.model} refused the prompt: {error}") from None
        prompt: list[int] = self._tokenizer.encode(text, add_special_tokens=False, verbose=False)
        context = engine.network.context
        if len(prompt) >= context:
            raise PromptTooLongError(
                f"The prompt has {len(prompt)} tokens, and {self.model} takes {context}."
            )
        job = Request(
            tokens=list(prompt),
            limit=min(context, len(prompt) + self.sampling.max_tokens),
            temperature=self.sampling.temperature,
            seed=zlib.crc32(f"{sample}:{text}".encode()),
            grammar=self._grammar(request["response_format"]) if "response_format" in request else None,
        )
        engine.submit(job)
        finish = await asyncio.wrap_future(job.finish)
        reply = job.tokens[len(prompt) :]
        usage = {"prompt_tokens": len(prompt), "completion_tokens": len(reply)}
        content = self._tokenizer.decode(reply, clean_up_tokenization_spaces=False)
        return read_message({"content": content}, finish, usage, request)

    def _grammar(self, response_format: Json) -> LLMatcher:
        schema = json.dumps(response_format.get("json_schema", {}).get("schema", {"type": "object"}))
        # Fixed white space stops a weak model from writing line breaks until it is cut off.
        spacing: Any = {"whitespace_flexible": False, "item_separator": ", ", "key_separator": ": "}
        matcher = LLMatcher(self._vocabulary, LLMatcher.grammar_from_json_schema(schema, defaults=spacing))
        if matcher.is_error():
            raise FatalError(f"Cannot decode to this schema: {matcher.get_error()}")
        return matcher

    async def aclose(self) -> None:
        self._engine = None


def _with_parsed_calls(message: Json) -> Json:
    """Chat templates take a call's arguments as an object, where the wire has them as text."""
    calls = [
        call | {"function": call["function"] | {"arguments": as_object(call["function"]["arguments"])}}
        for call in message.get("tool_calls", [])
    ]
    return message | {"tool_calls": calls} if calls else message
