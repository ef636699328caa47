"""The names and arguments of tools, which the compiler, the runner and the scorer all go by."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, TypeAlias

from taurec_dsl.model.domain import DeclaredTool, Domain, FieldType

ParameterType: TypeAlias = FieldType | Literal["id", "integer", "filters"]
"""An `id` is text that is compared exactly."""

RECOMMEND = "recommend"
PAGE_SIZE = 20


@dataclass(frozen=True, slots=True)
class Parameter:
    name: str
    type: ParameterType
    required: bool = True


BUILT_IN_TOOLS: dict[str, tuple[Parameter, ...]] = {
    "search_catalog": (Parameter("query", "text"),),
    "get_metadata": (Parameter("item_id", "id"),),
    "check_availability": (Parameter("item_id", "id"), Parameter("services", "list")),
    "get_user_history": (Parameter("user_id", "id"),),
    "filter_catalog": (Parameter("filters", "filters"), Parameter("offset", "integer", False)),
    RECOMMEND: (Parameter("item_id", "id", False),),
}


def signatures(
    domain: Domain, declared: Iterable[DeclaredTool]
) -> dict[str, tuple[Parameter, ...]]:
    """The parameters of every tool on offer, by the tool's name."""
    offered = {name: BUILT_IN_TOOLS[name] for name in domain.tools}
    for tool in declared:
        offered[tool.name] = tuple(
            Parameter(name, "id" if name == domain.key else domain.field[name].type)
            for name in tool.arguments
        )
    return offered
