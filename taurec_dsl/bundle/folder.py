"""A bundle on disk."""

import ctypes
import os
import shutil
import sys
from pathlib import Path

from taurec_dsl.bundle.encoding import BundleError, decode_bundle, encode_bundle
from taurec_dsl.bundle.schema import MANIFEST, PARTS
from taurec_dsl.model.errors import UsageError
from taurec_dsl.semantics.suite import Suite
from taurec_dsl.storage import has_content, scratch_path

_NAMES = (MANIFEST, *PARTS)
_DESKTOP_LITTER = (".DS_Store", "Thumbs.db", "desktop.ini")


def is_bundle(path: Path) -> bool:
    """Also true of a damaged one, so that it is refused with the reason, and can be replaced."""
    if all((path / name).is_file() for name in PARTS):
        return True
    manifest = path / MANIFEST
    return manifest.is_file() and b'"taurec-bundle"' in manifest.read_bytes()


def _read_files(path: Path) -> dict[str, bytes]:
    return {name: (path / name).read_bytes() for name in _NAMES if (path / name).is_file()}


def read_bundle(path: Path) -> Suite:
    try:
        return decode_bundle(_read_files(path))
    except BundleError as error:
        raise BundleError(f"cannot use the bundle {path}: {error}") from None


def stale_files(suite: Suite, path: Path) -> list[str]:
    """The files of the bundle at `path` that are not what the suite compiles to."""
    found = _read_files(path)
    return [name for name, content in encode_bundle(suite).items() if found.get(name) != content]


def write_bundle(suite: Suite, path: Path) -> None:
    """Replaces only a bundle, whole or not at all."""
    _refuse_other_content(path)
    files, path = encode_bundle(suite), path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = scratch_path(path)
    try:
        scratch.mkdir()
        for name, content in files.items():
            with (scratch / name).open("wb") as stream:
                stream.write(content)
                stream.flush()
                os.fsync(stream.fileno())
        if not path.exists():
            scratch.rename(path)
        elif not _exchange(scratch, path):
            _swap_in_two_steps(scratch, path)
    except OSError as error:
        raise UsageError(f"cannot write the bundle {path}: {error.strerror}") from error
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def _refuse_other_content(path: Path) -> None:
    if path.is_file() or (has_content(path) and not is_bundle(path)):
        raise UsageError(f"{path} is not a bundle, so it is not replaced; choose another path")
    for entry in path.iterdir() if path.is_dir() else ():
        if entry.name not in (*_NAMES, *_DESKTOP_LITTER):
            raise UsageError(f"{entry} is no part of the bundle and would be lost; move it away")


def _exchange(first: Path, second: Path) -> bool:
    """Swap two folders in one step, where the system can."""
    if sys.platform == "linux" and (swap := getattr(ctypes.CDLL(None), "renameat2", None)):
        current_folder, exchange = -100, 2
        return not swap(current_folder, bytes(first), current_folder, bytes(second), exchange)
    if sys.platform == "darwin" and (swap := getattr(ctypes.CDLL(None), "renamex_np", None)):
        return not swap(bytes(first), bytes(second), 2)
    return False


def _swap_in_two_steps(new: Path, path: Path) -> None:
    aside = scratch_path(path)
    path.rename(aside)
    try:
        new.rename(path)
    except BaseException:
        aside.rename(path)
        raise
    shutil.rmtree(aside, ignore_errors=True)
