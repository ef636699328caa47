"""The settings of one role's model. Reading them needs no extra."""

import re
from dataclasses import dataclass

from taurec_dsl.model.stored import Stored


@dataclass(frozen=True, slots=True)
class ModelOptions(Stored):
    """What is None is not sent, so the provider's own default applies."""

    base_url: str | None = None
    temperature: float | None = None
    reasoning_effort: str | None = None
    prompt: str | None = None
    """The text of a Jinja2 template that replaces the role's own."""
    request_timeout: float = 120.0
    """Seconds, for each attempt."""


def is_model_spec(spec: str) -> bool:
    """Whether `spec` has the form `provider/model`, as `ollama/qwen3:8b` has and `a/b.py:f` not."""
    return re.fullmatch(r"[A-Za-z][\w-]*/(?!.*\.py(:\w+)?$).*", spec) is not None
