"""A real client of a real server process, driven as a person drives an editor."""

import asyncio
import re

from lsprotocol import types

CURSOR = "‸"


def _lines(text):
    return re.findall(r"[^\r\n]*(?:\r\n|\r|\n|\Z)", text)


def position_of(text, offset):
    *above, last = re.split(r"\r\n|\r|\n", text[:offset])
    return types.Position(len(above), len(last.encode("utf-16-le")) // 2)


def offset_of(text, position):
    lines = _lines(text)
    before = lines[position.line].encode("utf-16-le")[: 2 * position.character]
    return len("".join(lines[: position.line]) + before.decode("utf-16-le"))


def covered(text, where):
    return text[offset_of(text, where.start) : offset_of(text, where.end)]


def applied(text, edit):
    start, end = (offset_of(text, place) for place in (edit.range.start, edit.range.end))
    return text[:start] + edit.new_text + text[end:]


class Editor:
    def __init__(self, client):
        self.client = client
        self.texts = {}
        self.version = 0
        self.published = []
        self._arrived = asyncio.Event()
        client.protocol.fm.features[types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS] = self._receive

    def _receive(self, params):
        self.published.append(params)
        self._arrived.set()

    async def until(self, uri, wanted):
        """The latest diagnostics of a file, once `wanted` is true of their notification."""
        async with asyncio.timeout(120):
            while True:
                latest = next((p for p in reversed(self.published) if p.uri == uri), None)
                if latest and wanted(latest):
                    return list(latest.diagnostics)
                self._arrived.clear()
                await self._arrived.wait()

    async def codes_become(self, uri, *codes):
        return await self.until(uri, lambda p: tuple(d.code for d in p.diagnostics) == codes)

    async def show(self, uri, text):
        """Opens the buffer or replaces its text, and gives its diagnostics."""
        self.start(uri, text)
        return await self.settled(uri)

    def start(self, uri, text):
        self.version += 1
        if uri in self.texts:
            self._change(uri, types.TextDocumentContentChangeWholeDocument(text))
        else:
            item = types.TextDocumentItem(uri, "tau", self.version, text)
            self.client.text_document_did_open(types.DidOpenTextDocumentParams(item))
        self.texts[uri] = text

    async def settled(self, uri):
        return await self.until(uri, lambda params: params.version == self.version)

    async def open(self, path):
        return await self.show(path.as_uri(), path.read_text(encoding="utf-8"))

    def replace(self, uri, old, new):
        """An incremental edit, which does not wait for its diagnostics."""
        text, start = self.texts[uri], self.texts[uri].index(old)
        where = types.Range(position_of(text, start), position_of(text, start + len(old)))
        self.version += 1
        self.texts[uri] = text.replace(old, new, 1)
        self._change(uri, types.TextDocumentContentChangePartial(where, new))

    def _change(self, uri, change):
        document = types.VersionedTextDocumentIdentifier(version=self.version, uri=uri)
        self.client.text_document_did_change(types.DidChangeTextDocumentParams(document, [change]))

    def close(self, uri):
        del self.texts[uri]
        document = types.TextDocumentIdentifier(uri)
        self.client.text_document_did_close(types.DidCloseTextDocumentParams(document))

    async def _at_cursor(self, uri, marked):
        await self.show(uri, marked.replace(CURSOR, ""))
        return types.TextDocumentIdentifier(uri), position_of(marked, marked.index(CURSOR))

    async def complete(self, uri, marked):
        params = types.CompletionParams(*await self._at_cursor(uri, marked))
        return await self.client.text_document_completion_async(params)

    async def hover(self, uri, marked):
        params = types.HoverParams(*await self._at_cursor(uri, marked))
        found = await self.client.text_document_hover_async(params)
        return found and found.contents.value

    async def definition(self, uri, marked):
        params = types.DefinitionParams(*await self._at_cursor(uri, marked))
        return await self.client.text_document_definition_async(params)

    async def fixes(self, uri, marked):
        document, position = await self._at_cursor(uri, marked)
        where, context = types.Range(position, position), types.CodeActionContext([])
        params = types.CodeActionParams(document, where, context)
        return await self.client.text_document_code_action_async(params)

    async def format(self, uri, text):
        await self.show(uri, text)
        options = types.FormattingOptions(tab_size=8, insert_spaces=False)
        params = types.DocumentFormattingParams(types.TextDocumentIdentifier(uri), options)
        return await self.client.text_document_formatting_async(params)
