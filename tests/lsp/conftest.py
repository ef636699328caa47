import shutil

import pytest
import pytest_asyncio
from lsprotocol import types
from pytest_lsp import ClientServerConfig, client_capabilities

from tests.lsp.editor import Editor
from tests.support import CASES, TAUREC

DOMAIN = """\
domain movies {
  catalog "movies.json"
  noun "movie"
  services streaming_services
  field runtime: number unit "minutes"
}
"""


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def _session(tmp_path_factory):
    client = await ClientServerConfig([*TAUREC, "lsp", "--stdio"]).start()
    editor = Editor(client)
    root = tmp_path_factory.mktemp("workspace").as_uri()
    capabilities = client_capabilities("visual-studio-code")
    await client.initialize_session(types.InitializeParams(capabilities, root_uri=root))
    yield editor
    await client.shutdown_session()
    await client.stop()


@pytest_asyncio.fixture(loop_scope="module")
async def editor(_session):
    yield _session
    for uri in list(_session.texts):
        _session.close(uri)
    assert not _session.client.messages, "the server reported an error"


@pytest.fixture
def folder(tmp_path):
    """A suite's domain and its twelve movies, in a folder whose name a URI must escape."""
    path = tmp_path / "my süite #1"
    path.mkdir()
    shutil.copy(CASES / "movies.json", path)
    (path / "domain.tau").write_text(DOMAIN)
    return path


@pytest.fixture
def uri(folder):
    """Of a file in that suite which has not been saved."""
    return (folder / "tasks.tau").as_uri()
