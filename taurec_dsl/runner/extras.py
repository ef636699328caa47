"""What to say when an optional dependency is not installed."""

from taurec_dsl.model.errors import UsageError


def missing_extra(what: str, extra: str, error: ImportError) -> UsageError:
    return UsageError(
        f"{what} needs the extra `{extra}` (cannot import {error.name}): "
        f'run `pip install ".[{extra}]"` in taurec\'s source folder'
    )
