"""Finding the program in a reply."""

import re
import textwrap

from .answers import strip_reasoning

_BLOCK = re.compile(r"```(\w*)[ \t]*\r?\n(.*?)```", re.DOTALL)


def code_in(reply: str) -> str | None:
    """Its Python blocks, joined. A block with no language counts only if it prints, as it may be output."""
    blocks = _BLOCK.findall(strip_reasoning(reply))
    chosen = [code for language, code in blocks if language.lower() in ("python", "python3", "py")]
    chosen = chosen or [code for language, code in blocks if not language and "print(" in code]
    return "\n".join(textwrap.dedent(code).strip() for code in chosen) or None
