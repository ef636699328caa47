"""Filling in the templates that a package keeps beside its code."""

from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined


@cache
def _environment(package: str) -> Environment:
    return Environment(
        loader=PackageLoader(package),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        auto_reload=False,
    )


def render(package: str | None, template: str, **values: object) -> str:
    """Fill a template.

    Nothing is escaped, so a user's text must come as a literal of the language.
    """
    assert package is not None
    return _environment(package).get_template(f"{template}.j2").render(values)
