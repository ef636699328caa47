"""Writing files without losing any."""

import os
import shutil
from pathlib import Path

from taurec_dsl.core.errors import UsageError


def scratch_path(target: Path) -> Path:
    """A new name beside `target`, and so on its file system, for an atomic rename."""
    return target.with_name(f".{target.name}.{os.urandom(6).hex()}.tmp")


def write_atomically(path: Path, *parts: bytes | memoryview) -> None:
    """Replace a file in one step, so no reader sees a part. Links and permissions stay."""
    if path.exists() and not path.is_file():
        path.write_bytes(b"".join(parts))  # A device or a pipe must not be renamed over.
        return
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = scratch_path(path)
    try:
        with scratch.open("wb") as file:
            file.writelines(parts)
        if path.exists():
            shutil.copymode(path, scratch)
        scratch.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        scratch.unlink(missing_ok=True)


def has_content(path: Path) -> bool:
    if path.is_dir():
        return any(path.iterdir())
    return path.exists() and path.stat().st_size > 0


def refuse_content(target: Path, force: bool) -> None:
    if not force and has_content(target):
        raise UsageError(f"{target} already has content; choose another path, or pass --force")
