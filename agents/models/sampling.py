"""The settings that every arm of a run shares."""

from pydantic import BaseModel, Field


class Sampling(BaseModel, frozen=True, extra="forbid"):
    temperature: float = Field(default=0, ge=0, le=2)
    max_tokens: int = Field(default=8192, ge=1)
    """For one reply, reasoning included."""
    reasoning_effort: str | None = None
    constrained: bool = True
    """Hold replies to their JSON schema while decoding. Turn it off for a server that cannot."""
