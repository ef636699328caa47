"""The protocol's side: it takes edits at once, and leaves all slow work to one other thread."""

import asyncio
import logging
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any, TypeVar

from lsprotocol import types
from pygls.lsp.server import LanguageServer
from pygls.protocol import LanguageServerProtocol, lsp_method
from pygls.uris import to_fs_path

from taurec_dsl.language.lint.linter import Stop
from taurec_dsl.language.syntax.formatter import Unformattable, format_source
from taurec_dsl.lsp.completion import complete
from taurec_dsl.lsp.diagnostics import quick_fixes
from taurec_dsl.lsp.documents import Document, DocumentView, Units
from taurec_dsl.lsp.hover import hover
from taurec_dsl.lsp.lifetime import exit_with
from taurec_dsl.lsp.symbols import definitions
from taurec_dsl.lsp.workspace import Workspace

# Not every editor watches files, and none watches a catalog outside its workspace.
_SECONDS_BETWEEN_LOOKS = 1.0
_MOST_TASKS_AT_ONCE = 100
"""With more to prove, as after an edit to a policy, the edited file does not wait for them."""
_Answer = TypeVar("_Answer")
_Diagnostics = dict[str, list[types.Diagnostic]]


class _Protocol(LanguageServerProtocol):
    """Keeps our own documents in place of pygls'."""

    _server: "_Server"

    def handle_message(self, message: Any) -> None:
        """Refuse what comes before `initialize` or after `shutdown`, as the protocol says."""
        method, is_early = getattr(message, "method", None), self._workspace is None
        expected = (types.EXIT, types.INITIALIZE) if is_early else (types.EXIT,)
        if method is None or method in expected or not (is_early or self._shutdown):
            super().handle_message(message)
        elif hasattr(message, "id"):
            codes = types.ErrorCodes
            code = codes.ServerNotInitialized if is_early else codes.InvalidRequest
            why = "the server is not initialized" if is_early else "the server is shut down"
            self._send_response(message.id, None, types.ResponseError(code.value, why))

    @lsp_method(types.TEXT_DOCUMENT_DID_OPEN)
    def lsp_text_document__did_open(self, params: types.DidOpenTextDocumentParams) -> None:
        server, item = self._server, params.text_document
        encoding = self.workspace.position_encoding or "utf-16"
        units = Units(getattr(encoding, "value", encoding))
        folder = server.folders[0] if server.folders else Path.cwd()
        server.keep(item.uri, Document.opened(item, units, folder))

    @lsp_method(types.TEXT_DOCUMENT_DID_CHANGE)
    def lsp_text_document__did_change(self, params: types.DidChangeTextDocumentParams) -> None:
        if document := self._server.documents.get(params.text_document.uri):
            for change in params.content_changes:
                document = document.edited(change, params.text_document.version)
            self._server.edited.add(document.uri)
            self._server.keep(document.uri, document)

    @lsp_method(types.TEXT_DOCUMENT_DID_CLOSE)
    def lsp_text_document__did_close(self, params: types.DidCloseTextDocumentParams) -> None:
        self._server.keep(params.text_document.uri, None)


class _Server(LanguageServer):
    def __init__(self) -> None:
        super().__init__("taurec", version("taurec"), protocol_cls=_Protocol)
        self.documents: Mapping[str, Document] = {}
        """The open documents: replaced and never changed, so the other thread may read them."""
        self.edited: set[str] = set()
        """The files that have been edited since diagnostics were last published."""
        self.analyst = ThreadPoolExecutor(1)
        self._suites = Workspace()
        self._woken = asyncio.Event()
        self._publisher: asyncio.Task[None] | None = None
        self._requests = 0
        """How many requests are waiting for the other thread."""
        self._published: dict[str, tuple[Document | None, list[types.Diagnostic]]] = {}

    @property
    def folders(self) -> list[Path]:
        uris = [f.uri for f in list(self.workspace.folders.values())] or [self.workspace.root_uri]
        return [Path(name) for uri in uris if uri and (name := to_fs_path(uri))]

    @property
    def markup(self) -> types.MarkupKind:
        """The format that the editor prefers for a hover."""
        of_documents = self.client_capabilities.text_document
        formats = of_documents and of_documents.hover and of_documents.hover.content_format
        return formats[0] if formats else types.MarkupKind.PlainText

    @property
    def was_shut_down(self) -> bool:
        return bool(self.protocol._shutdown)

    def keep(self, uri: str, document: Document | None) -> None:
        documents = {**self.documents, uri: document}
        self.documents = {key: kept for key, kept in documents.items() if kept}
        self.wake()

    def wake(self) -> None:
        self._woken.set()
        self._publisher = self._publisher or asyncio.create_task(self._publish_for_ever())

    async def _publish_for_ever(self) -> None:
        """Analyse and publish in a loop. Each round takes all the edits made since the last."""
        while True:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._woken.wait(), _SECONDS_BETWEEN_LOOKS)
            self._woken.clear()
            try:
                await self._diagnose()
            except Exception:
                logging.getLogger(__name__).exception("looking for diagnostics")

    async def _diagnose(self) -> None:
        documents = self.documents

        def analyze(stop: Stop) -> tuple[bool, _Diagnostics]:
            return self._suites.update(documents, self.folders, stop), self._suites.diagnostics()

        def is_wanted_elsewhere(_: int) -> bool:
            return self._requests > 0 or documents is not self.documents

        stop: Stop = _is_too_many
        while documents is self.documents:
            is_finished, found = await asyncio.wrap_future(self.analyst.submit(analyze, stop))
            if documents is self.documents:
                self._publish(found, is_finished)
            if is_finished:
                return
            stop = is_wanted_elsewhere

    def _publish(self, found: _Diagnostics, is_finished: bool) -> None:
        earlier = self._published
        self._published = {uri: (self.documents.get(uri), found[uri]) for uri in found}
        if not is_finished:
            # Only the edited files are told, so that the others' warnings do not blink.
            edited = self.edited & found.keys()
            self._published = earlier | {uri: self._published[uri] for uri in edited}
        self.edited.clear()
        for uri in earlier | self._published:
            if (now := self._published.get(uri, (None, []))) != earlier.get(uri):
                document, diagnostics = now
                self.text_document_publish_diagnostics(
                    types.PublishDiagnosticsParams(
                        uri, diagnostics, document.version if document else None
                    )
                )

    async def ask(
        self, uri: str, question: Callable[[DocumentView, Document], _Answer], exact: bool = True
    ) -> _Answer | None:
        """Answer a request about a document, or drop an `exact` one that an edit overtakes."""
        asked = self.documents.get(uri)

        def answer() -> _Answer | None:
            documents = self.documents
            if asked is None or (exact and documents.get(uri) is not asked):
                return None
            self._suites.update(documents, self.folders, _is_too_many)
            view = self._suites.view(uri)
            return question(view, asked) if view else None

        self._requests += 1
        try:
            return await asyncio.wrap_future(self.analyst.submit(answer))
        finally:
            self._requests -= 1


def _is_too_many(tasks: int) -> bool:
    return tasks > _MOST_TASKS_AT_ONCE


def _format(document: Document) -> list[types.TextEdit] | None:
    try:
        text = format_source(document.text)
    except Unformattable:
        return None  # Its diagnostics say why.
    edit = types.TextEdit(
        document.range(0, len(document.text)), text.replace("\n", document.newline)
    )
    return [] if text == document.text else [edit]


def serve(client_process: int | None = None) -> int:
    """Serve one editor on standard input and output until it leaves, and give the exit status."""
    server = _Server()
    exit_with(client_process)

    @server.feature(types.INITIALIZE)
    def on_initialize(params: types.InitializeParams) -> None:
        exit_with(params.process_id)

    @server.feature(types.TEXT_DOCUMENT_DID_SAVE)
    @server.feature(types.WORKSPACE_DID_CHANGE_WATCHED_FILES)
    def on_disk_change(_: object) -> None:
        server.wake()

    @server.feature(
        types.TEXT_DOCUMENT_COMPLETION, types.CompletionOptions(trigger_characters=['"', ".", "$"])
    )
    async def on_completion(params: types.CompletionParams) -> types.CompletionList | None:
        return await server.ask(
            params.text_document.uri,
            lambda view, document: complete(view, document, params.position),
            exact=False,
        )

    @server.feature(types.TEXT_DOCUMENT_HOVER)
    async def on_hover(params: types.HoverParams) -> types.Hover | None:
        return await server.ask(
            params.text_document.uri, lambda view, _: hover(view, params.position, server.markup)
        )

    @server.feature(types.TEXT_DOCUMENT_DEFINITION)
    async def on_definition(params: types.DefinitionParams) -> list[types.Location] | None:
        return await server.ask(
            params.text_document.uri, lambda view, _: definitions(view, params.position)
        )

    @server.feature(
        types.TEXT_DOCUMENT_CODE_ACTION,
        types.CodeActionOptions(code_action_kinds=[types.CodeActionKind.QuickFix]),
    )
    async def on_code_action(params: types.CodeActionParams) -> list[types.CodeAction] | None:
        if params.context.only and types.CodeActionKind.QuickFix not in params.context.only:
            return None
        return await server.ask(
            params.text_document.uri, lambda view, _: quick_fixes(view, params.range)
        )

    @server.feature(types.TEXT_DOCUMENT_FORMATTING)
    async def on_formatting(params: types.DocumentFormattingParams) -> list[types.TextEdit] | None:
        document = server.documents.get(params.text_document.uri)
        return await asyncio.to_thread(_format, document) if document else None

    server.start_io()
    server.analyst.shutdown(wait=False, cancel_futures=True)
    return 0 if server.was_shut_down else 1
