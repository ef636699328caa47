"""What a domain gets for the lines that it leaves out."""

from taurec_dsl.catalog.table import Catalog
from taurec_dsl.model.domain import Domain, Field, is_identifier
from taurec_dsl.model.predicate import as_list
from taurec_dsl.model.signatures import BUILT_IN_TOOLS

_SAMPLE_ROWS = 100
_SHORT = 40
_SUMMARY_EXTRAS = 5


def is_numbered(domain: Domain) -> bool:
    """The catalog has no key of its own, so its ids are row numbers."""
    return not domain.field[domain.key].column


def default_tools(domain: Domain, has_services: bool) -> tuple[str, ...]:
    applies = {
        "check_availability": has_services,
        "get_user_history": not is_numbered(domain),
        "filter_catalog": False,
    }
    return tuple(name for name in BUILT_IN_TOOLS if applies.get(name, True))


def default_search(domain: Domain, title_given: bool) -> tuple[str, ...]:
    """The key is left out, unless it is also what people call the item."""
    key_is_a_name = domain.key == domain.title and (title_given or domain.key in ("title", "name"))
    return tuple(
        field.name
        for field in domain.fields
        if field.type in ("text", "list") and (field.name != domain.key or key_is_a_name)
    )


def default_summary(domain: Domain, catalog: Catalog) -> tuple[str, ...]:
    leading = dict.fromkeys([domain.key, domain.title])
    short = (f.name for f in domain.fields if f.name not in leading and _is_short(f, catalog))
    return (*leading, *(name for name, _ in zip(short, range(_SUMMARY_EXTRAS), strict=False)))


def _is_short(field: Field, catalog: Catalog) -> bool:
    if is_identifier(field.name):
        return False
    column = catalog.columns[field.name]
    cells = (as_list(column.value(row)) for row in range(min(len(catalog), _SAMPLE_ROWS)))
    texts = [", ".join(map(str, cell)) for cell in cells if cell]
    return bool(texts) and sum(map(len, texts)) <= _SHORT * len(texts) and "://" not in texts[0]
