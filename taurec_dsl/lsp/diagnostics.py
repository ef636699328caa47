"""Diagnostics as an editor takes them, and their quick fixes."""

from collections import Counter
from collections.abc import Iterator

from lsprotocol import types

from taurec_dsl.core.text import printable
from taurec_dsl.english.prose import counted
from taurec_dsl.language.diagnostic import Diagnostic
from taurec_dsl.language.source import Span
from taurec_dsl.language.syntax.formatter import INDENT
from taurec_dsl.language.syntax.tree import Block
from taurec_dsl.lsp.documents import DocumentView

_SOURCE = "taurec"
_SEVERITIES = {"error": types.DiagnosticSeverity.Error, "warning": types.DiagnosticSeverity.Warning}


def diagnostics_by_uri(view: DocumentView) -> dict[str, list[types.Diagnostic]]:
    found: dict[str, list[types.Diagnostic]] = {}
    for diagnostic in view.analysis.diagnostics:
        found.setdefault(view.uri_of(diagnostic.file), []).append(_convert(diagnostic, view))
    waiting = Counter(b.declared.span.file for b in view.analysis.waiting for _ in b.ids)
    for file, count in waiting.items():
        message = f"still proving {counted(count, 'task')} of this file"
        note = at_the_top(message, types.DiagnosticSeverity.Information)
        found.setdefault(view.uri_of(file), []).append(note)
    return found


def at_the_top(
    message: str, severity: types.DiagnosticSeverity = types.DiagnosticSeverity.Error
) -> types.Diagnostic:
    start = types.Position(0, 0)
    return types.Diagnostic(types.Range(start, start), printable(message), severity, source=_SOURCE)


def _convert(diagnostic: Diagnostic, view: DocumentView) -> types.Diagnostic:
    related = [
        types.DiagnosticRelatedInformation(view.location(label.span), printable(label.text))
        for label in diagnostic.labels
        if label.text
    ]
    lines = [diagnostic.message, *(f"help: {text}" for text in diagnostic.help)]
    return types.Diagnostic(
        range=view.document.units.range(diagnostic.span),
        message=printable("\n".join(lines)),
        severity=_SEVERITIES[diagnostic.severity],
        code=diagnostic.code,
        source=_SOURCE,
        tags=[types.DiagnosticTag.Unnecessary] if diagnostic.code == "unused" else None,
        related_information=related or None,
    )


def quick_fixes(view: DocumentView, selection: types.Range) -> list[types.CodeAction]:
    """The fixes of each diagnostic that points at the selected lines, or has a fix on them."""

    def is_selected(span: Span) -> bool:
        return (
            view.uri_of(span.file) == view.document.uri
            and span.position[0] <= selection.end.line + 1
            and selection.start.line + 1 <= span.end_position[0]
        )

    actions: dict[object, types.CodeAction] = {}
    for diagnostic in view.analysis.diagnostics:
        if any(map(is_selected, (diagnostic.span, *(fix.span for fix in diagnostic.fixes)))):
            for title, span, text, preferred in _edits(diagnostic, view):
                place = view.location(span)
                newline = view.open_documents.get(place.uri, view.document).newline
                edit = types.TextEdit(place.range, text.replace("\n", newline))
                action = types.CodeAction(
                    title=printable(title),
                    kind=types.CodeActionKind.QuickFix,
                    diagnostics=[_convert(diagnostic, view)],
                    is_preferred=preferred,
                    edit=types.WorkspaceEdit(changes={place.uri: [edit]}),
                )
                actions.setdefault((span, text), action)
    return list(actions.values())


def _edits(diagnostic: Diagnostic, view: DocumentView) -> Iterator[tuple[str, Span, str, bool]]:
    for fix in diagnostic.fixes:
        yield fix.title, fix.span, fix.replacement, fix.safe
    if diagnostic.severity == "warning" and (block := _block_to_allow_in(diagnostic, view)):
        text, brace = block.span.passage.text, block.span.end - 1
        start = len(text[:brace].rstrip(" \t"))
        line = f'{INDENT}allow {diagnostic.code} "TODO: say why"\n'
        title = f"Allow {diagnostic.code} in {block.kind} {block.name.text}"
        span = Span(block.span.passage, start, brace)
        yield title, span, line if text[start - 1] == "\n" else f"\n{line}", False


def _block_to_allow_in(diagnostic: Diagnostic, view: DocumentView) -> Block | None:
    """The block for an `allow`: the task's, even if its warning points into a persona.

    A warning in a wish stands for every task that has its words, so it is allowed there.
    """
    for wish in view.declared.wishes.values():
        if wish.span.passage is diagnostic.span.passage and not wish.damaged:
            return wish
    places = (c.name for c in view.analysis.tasks if c.task.id == diagnostic.task)
    place = next(places, diagnostic.span)
    for parsed in view.analysis.compilation.sources.parsed.get(place.file, ()):
        if parsed.passage is place.passage:
            return next(
                (d for d in parsed.declarations if isinstance(d, Block) and not d.damaged), None
            )
    return None
