"""The exceptions that carry a message for the person at the keyboard."""


class TaurecError(Exception):
    """An error that stops the work. Its arguments are lines, and name the place and the cause."""

    exit_status = 1

    def __str__(self) -> str:
        return "\n".join(map(str, self.args))


class UsageError(TaurecError):
    """A wrong argument, or a path that cannot be read or written."""

    exit_status = 2


class Outage(Exception):
    """A service that a trial depends on failed: the trial is errored, and is played again later.

    Any other exception from an agent is the agent's own fault, and loses the trial.
    """


class RunAborted(TaurecError):
    """A fault that no trial can get past, such as a wrong key, so the run stops at once."""


def missing_extra(what: str, extra: str, error: ImportError) -> UsageError:
    return UsageError(
        f"{what} needs the extra `{extra}` (cannot import {error.name}): "
        f'run `pip install ".[{extra}]"` in taurec\'s source folder'
    )
