"""The server's life and formats are those of the protocol's specification."""

import json
import os
import subprocess
import sys
from contextlib import contextmanager

import pytest

from tests.support import TAUREC


@contextmanager
def started(*command):
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        try:
            yield process
        finally:
            process.kill()


def tell(server, method, params=None, **more):
    message = {"jsonrpc": "2.0", "method": method, **more, **({"params": params} if params else {})}
    body = json.dumps(message).encode()
    server.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
    server.stdin.flush()


def ask(server, method, params=None):
    tell(server, method, params, id=1)
    while True:
        headers = list(iter(lambda: server.stdout.readline().strip(), b""))
        if "id" in (answer := json.loads(server.stdout.read(int(headers[0].split()[1])))):
            return answer


def initialize(server, process=None, **capabilities):
    return ask(server, "initialize", {"processId": process, "capabilities": capabilities})


def test_a_plain_text_client_from_before_initialize_to_after_shutdown(folder, uri):
    source = "define a_b = runtime < 100  # `*_`\ntask t { volunteer a_b }\n"
    with started(*TAUREC, "lsp", "--stdio", f"--clientProcessId={os.getpid()}") as server:
        place = {"textDocument": {"uri": uri}, "position": {"line": 1, "character": 20}}
        assert ask(server, "textDocument/hover", place)["error"]["code"] == -32002
        initialize(server, textDocument={"hover": {"contentFormat": ["plaintext"]}})
        document = {"uri": uri, "languageId": "tau", "version": 1, "text": source}
        tell(server, "textDocument/didOpen", {"textDocument": document})
        shown = ask(server, "textDocument/hover", place)["result"]["contents"]
        assert shown["kind"] == "plaintext"
        assert shown["value"].startswith("Leaves 4 of 12 movies.")
        assert "\ndefine a_b = runtime < 100\n" in shown["value"]
        assert not set("`*\\") & set(shown["value"])
        ask(server, "shutdown")
        assert ask(server, "textDocument/hover", place)["error"]["code"] == -32600
        tell(server, "exit")
        assert server.wait(60) == 0


def test_exit_without_shutdown_is_status_1():
    with started(*TAUREC, "lsp") as server:
        initialize(server)
        tell(server, "exit")
        assert server.wait(60) == 1


@pytest.mark.skipif(os.name != "posix", reason="only there is the editor's process watched")
@pytest.mark.parametrize("by_flag", [True, False])
def test_it_exits_when_the_editor_has(by_flag):
    with started(sys.executable, "-c", "input()") as editor:
        flags = ["--clientProcessId", str(editor.pid)] * by_flag
        with started(*TAUREC, "lsp", *flags) as server:
            initialize(server, None if by_flag else editor.pid)
            editor.communicate(b"\n")
            assert server.wait(60) == 1
