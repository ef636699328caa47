"""Exiting when the editor's process has, since a child of it may keep our input open."""

import os
import threading
import time

_SECONDS_BETWEEN_LOOKS = 1.0


def exit_with(process: int | None) -> None:
    # In a container the editor's id names no process. On Windows, signal 0 is Ctrl-C.
    if process is not None and process > 0 and os.name == "posix" and _is_alive(process):
        threading.Thread(target=_watch, args=(process,), daemon=True).start()


def _watch(process: int) -> None:
    while _is_alive(process):
        time.sleep(_SECONDS_BETWEEN_LOOKS)
    os._exit(1)  # A read of standard input cannot be cancelled, and nothing is unsaved.


def _is_alive(process: int) -> bool:
    try:
        os.kill(process, 0)
    except (OSError, OverflowError) as error:
        return isinstance(error, PermissionError)
    return True
