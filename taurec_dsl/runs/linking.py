"""Storing a bundle's large files once for all of its runs, as hard links.

A run is linked only to other runs, and never to the bundle that was given: copying a new bundle
over that one would change every run's.
"""

import os
import shutil
import stat
from contextlib import suppress
from itertools import chain
from pathlib import Path

from taurec_dsl.core import cache
from taurec_dsl.core.large_files import file_digest
from taurec_dsl.runs.store import BUNDLE_FOLDER, is_run

_MOST_RUNS_REMEMBERED = 8


def link_or_copy(run: Path, source: bytes | Path, digest: str, target: Path) -> bool:
    """Make a file of a run's bundle at `target`. False if it is still to be written."""
    key = cache.cache_key("runs", digest)
    earlier = entry.details if (entry := cache.load(key)) else []
    latest = [*dict.fromkeys([str(run.absolute()), *earlier])][:_MOST_RUNS_REMEMBERED]
    cache.store(key, cache.Entry(latest, []))
    with suppress(OSError):
        size = len(source) if isinstance(source, bytes) else source.stat().st_size
        others = chain(map(Path, earlier), run.absolute().parent.glob("*"))
        if any(_link(other, target, size, digest) for other in others):
            return True
        if isinstance(source, Path):
            shutil.copyfile(source, target)
            with target.open("rb+") as copy:
                os.fsync(copy.fileno())
            return file_digest(target) == digest
    return False


def _link(run: Path, target: Path, size: int, digest: str) -> bool:
    file = run / BUNDLE_FOLDER / target.name
    with suppress(OSError):
        status, new = file.lstat(), target.parent.stat()
        # A link shares its owner and permissions, which must be those that a copy would get.
        is_alike = (status.st_uid, status.st_gid, status.st_mode, status.st_size) == (
            new.st_uid,
            new.st_gid,
            stat.S_IFREG | new.st_mode & 0o666,
            size,
        )
        is_in_a_run = is_alike and is_run(run) and not file.parent.is_symlink()
        if is_in_a_run and file_digest(file) == digest:
            target.hardlink_to(file)
            return True
    return False
