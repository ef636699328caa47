"""Telling what a model says from its reasoning, where a server has left both in the text."""

import re

from pydantic_ai.messages import ModelResponse, TextPart

from taurec_dsl.runs.models.quirks import shows

_TAG = "(?:think|thinking|thought)"
_OPENS, _CLOSES = rf"(?:<{_TAG}>|\[{_TAG}\])", rf"(?:</{_TAG}>|\[/{_TAG}\])"
# A chat template may have opened the block, and a reply that was cut off never closes it.
_REASONING = re.compile(
    rf"{_OPENS}.*?(?:{_CLOSES}|\Z)|\A(?:(?!{_OPENS}).)*?{_CLOSES}", re.DOTALL | re.IGNORECASE
)
_FINAL_CHANNEL = re.compile(
    r"(?:<\|channel\|>\s*final(?:<\|constrain\|>|[^<]){0,40}<\|message\|>|assistantfinal)"
    r"(.*?)(?=<\|(?:end|return|call|start|channel)\|>|assistant(?:final|analysis|commentary)|\Z)",
    re.DOTALL,
)


def written_text(response: ModelResponse) -> str:
    """A reply's text without what is in thinking tags."""
    text = "\n\n".join(part.content for part in response.parts if isinstance(part, TextPart))
    return _REASONING.sub("", text).strip()


def spoken_text(response: ModelResponse) -> str:
    """A reply's text without any reasoning."""
    text = written_text(response)
    if shows("channels", text):
        return "\n\n".join(filter(None, map(str.strip, _FINAL_CHANNEL.findall(text))))
    return text
