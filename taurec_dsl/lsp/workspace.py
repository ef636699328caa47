"""The suites of the open documents, each analysed again only when something it reads changes."""

import logging
from collections.abc import Hashable, Mapping, Sequence
from pathlib import Path

from lsprotocol import types

from taurec_dsl.core.errors import TaurecError
from taurec_dsl.core.suite import World
from taurec_dsl.language.analysis import Analysis, Analyzer
from taurec_dsl.language.lint.linter import Stop
from taurec_dsl.lsp.diagnostics import at_the_top, diagnostics_by_uri
from taurec_dsl.lsp.documents import Document, DocumentView
from taurec_dsl.lsp.locating import Survey


class _OpenSuite:
    def __init__(self, root: Path) -> None:
        self._root = root
        self._analyzer = Analyzer(root)
        self._fingerprint: Hashable = None
        self.analysis: Analysis | None = None
        self.trouble = ""
        """Why there is no analysis."""
        self.last_world: World | None = None
        self.diagnostics: dict[str, list[types.Diagnostic]] | None = None

    @property
    def is_finished(self) -> bool:
        return not (self.analysis and self.analysis.waiting)

    def update(self, unsaved: Mapping[Path, str], fingerprint: Hashable, stop: Stop) -> None:
        if fingerprint == self._fingerprint and self.is_finished:
            return
        self._fingerprint, self.analysis, self.diagnostics = fingerprint, None, None
        try:
            self.analysis = self._analyzer.analyze(unsaved, stop)
            self.last_world = self.analysis.world or self.last_world
        except (TaurecError, OSError) as error:
            self.trouble = f"the suite cannot be checked: {error}"
        except Exception as error:
            # The editor must not go on showing an earlier result as if it were true.
            logging.getLogger(__name__).exception("analysing %s", self._root)
            self.trouble = f"taurec failed on this suite: {error!r}"
            self._analyzer = Analyzer(self._root)


class Workspace:
    """The open suites, for one thread only: each analysis moves the spans of the one before."""

    def __init__(self) -> None:
        self._survey: Survey | None = None
        self._suites: dict[Path, _OpenSuite] = {}
        self._documents: Mapping[str, Document] = {}
        self._suite_of: dict[str, _OpenSuite] = {}

    def update(
        self, documents: Mapping[str, Document], folders: Sequence[Path], stop: Stop
    ) -> bool:
        """Analyse what has changed. False if `stop` has left tasks for a later update."""
        files = {d.real_path: d.text for d in documents.values() if d.on_disk}
        unsaved = {d.real_path: d.text for d in documents.values()}
        survey = self._survey = Survey(unsaved, folders, self._survey)
        earlier, self._suites, self._suite_of = self._suites, {}, {}
        for uri, document in documents.items():
            root = survey.root_of(document.path) if document.on_disk else document.path
            if root not in self._suites:
                suite = self._suites[root] = earlier.get(root) or _OpenSuite(root)
                suite.update(files if document.on_disk else unsaved, survey.fingerprint(root), stop)
                if documents.keys() != self._documents.keys():
                    suite.diagnostics = None  # An open file goes by the editor's own URI.
            self._suite_of[uri] = self._suites[root]
        self._documents = documents
        return all(suite.is_finished for suite in self._suites.values())

    def view(self, uri: str) -> DocumentView | None:
        suite = self._suite_of.get(uri)
        if suite is None or suite.analysis is None:
            return None
        return DocumentView(self._documents[uri], self._documents, suite.analysis, suite.last_world)

    def diagnostics(self) -> dict[str, list[types.Diagnostic]]:
        """Diagnostics by URI. A file in several suites gets its own suite's, else the first's."""
        others: dict[str, list[types.Diagnostic]] = {}
        own = {}
        for uri, suite in self._suite_of.items():
            if (view := self.view(uri)) is None:
                own[uri] = [at_the_top(suite.trouble)]
                continue
            if suite.diagnostics is None:
                suite.diagnostics = diagnostics_by_uri(view)
            own[uri] = suite.diagnostics.get(uri, [])
            others = suite.diagnostics | others
        return others | own
