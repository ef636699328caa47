"""A model's options. Importing this needs no extra."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

REQUEST_TIMEOUT = 600.0


@dataclass(frozen=True, slots=True)
class ModelOptions:
    """A model's settings. What is None is not sent, so the provider's default applies."""

    base_url: str | None = None
    temperature: float | None = None
    reasoning_effort: str | None = None
    prompt: str | None = None
    """The text of a Jinja2 template that replaces the role's own."""
    request_timeout: float = REQUEST_TIMEOUT
    """Seconds, for each attempt."""
    max_tokens: int | None = None
    extra_body: Mapping[str, Any] | None = None
    """More fields for each request, in the provider's own spelling."""
    headers: Mapping[str, str] | None = field(default=None, repr=False)
    rate: float | None = None
    """The most requests a minute to the model's server."""


def is_model_spec(spec: str) -> bool:
    """Whether `spec` has the form `provider/model`, as `ollama/qwen3:8b` has and `a/b.py:f` not."""
    return re.fullmatch(r"[A-Za-z][\w-]*/(?!.*\.py(:\w+)?$).*", spec) is not None
