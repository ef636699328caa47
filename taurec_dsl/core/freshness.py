"""Where caches live, and how a change to a file is noticed."""

import os
from pathlib import Path


def cache_folder() -> Path:
    """The cache's folder. It may be missing, corrupt or read-only; no result depends on it."""
    if chosen := os.environ.get("TAUREC_CACHE_DIR"):
        return Path(chosen)
    from platformdirs import user_cache_path

    return user_cache_path("taurec")


def file_stamp(path: Path) -> tuple[int, ...] | None:
    """A value that changes when the file does, found without reading it."""
    try:
        status = path.stat()
    except (OSError, ValueError):
        return None
    return status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino
