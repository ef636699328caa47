"""The language server's time from an edit of one bound to that edit's diagnostics.

    python -m benchmarks.editor SUITE [task|policy|define]

The server is a process of its own, and the time includes both ends of the protocol.
"""

import argparse
import asyncio
import re
import statistics
import sys
import time
from pathlib import Path

from lsprotocol import types
from pygls.lsp.client import LanguageClient

from benchmarks.timing import ROOT

STARTS = {"task": "(?:volunteer|on_ask|hidden)", "policy": "require", "define": r"define \w+ ="}


def edit_latency(suite, kind="task", code=ROOT, edits=15):
    """The median and the worst, in seconds. Each edit follows the last one's diagnostics."""
    bound = re.compile(rf"(?m)^ *{STARTS[kind]} \w+ <= (\d+)$")
    seconds = asyncio.run(_measure(Path(suite).resolve(), bound, code, edits))
    return statistics.median(seconds), max(seconds)


def _edits(text, pattern, count):
    """Raises bounds from all over the file in turn. Nothing is saved."""
    bounds = list(pattern.finditer(text))
    for step in range(count if bounds else 0):
        bound = bounds[step * len(bounds) // count]
        line, start = text.count("\n", 0, bound.start()), bound.start(1) - bound.start()
        where = types.Range(types.Position(line, start), types.Position(line, 1_000))
        yield types.TextDocumentContentChangePartial(where, str(int(bound[1]) + 1 + step))


async def _measure(suite, pattern, code, count):
    texts = {path: path.read_text(encoding="utf-8") for path in suite.rglob("*.tau")}
    path = max(texts, key=lambda path: len(pattern.findall(texts[path])), default=None)
    if path is None or not (changes := list(_edits(texts[path], pattern, count))):
        sys.exit(f"{suite} has no bound of that kind, such as `runtime <= 110`, to edit")
    uri, client, versions = path.as_uri(), LanguageClient("benchmark", "1"), asyncio.Queue()

    @client.feature(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)
    def receive(params):
        versions.put_nowait((params.uri, params.version))

    async def diagnosed(version):
        async with asyncio.timeout(600):
            while await versions.get() != (uri, version):
                pass

    await client.start_io(sys.executable, "-m", "taurec_dsl", "lsp", cwd=code)
    await client.initialize_async(
        types.InitializeParams(types.ClientCapabilities(), root_uri=suite.as_uri())
    )
    client.initialized(types.InitializedParams())
    item = types.TextDocumentItem(uri, "tau", 0, texts[path])
    client.text_document_did_open(types.DidOpenTextDocumentParams(item))
    await diagnosed(0)
    seconds = []
    for version, change in enumerate(changes, 1):
        document = types.VersionedTextDocumentIdentifier(version=version, uri=uri)
        began = time.perf_counter()
        client.text_document_did_change(types.DidChangeTextDocumentParams(document, [change]))
        await diagnosed(version)
        seconds.append(time.perf_counter() - began)
    await client.shutdown_async(None)
    client.exit(None)
    await client.stop()
    return seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("suite", type=Path, help="a folder of .tau files")
    parser.add_argument("kind", nargs="?", choices=STARTS, default="task", help="what to edit")
    median, worst = edit_latency(**vars(parser.parse_args()))
    print(f"edit to diagnostics: median {median * 1000:.0f} ms, worst {worst * 1000:.0f} ms")


if __name__ == "__main__":
    main()
