"""Commands that are forked from a process which has done their imports.

Most commands take less time than their imports. `python(*modules)` stands in for `sys.executable`:
it starts this file as a small client, which lends its standard streams, folder and environment to
the fork, and ends with its status. What Python settles as it starts (the hash seed, encodings,
`PYTHONPATH`) stays the server's, and neither signals nor limits are passed on.
"""

import marshal
import os
import socket
import sys

# The other imports are in the functions, since the client starts once for each command.

GC_THRESHOLDS = 50_000, 20, 100  # The defaults collect too often for heaps as large as ours.
# As it is before any test has changed it, and with nothing that leads to a real model.
_ENVIRONMENT = {k: v for k, v in os.environ.items() if not k.endswith(("_API_KEY", "_BASE_URL"))}
_servers = {}


def python(*modules):
    """A command that takes a script, or `-m` and a module.

    A module's name may end in `.*`, for all that is under it.
    """
    if sys.platform != "linux" or settings(os.environ) != settings(_ENVIRONMENT):
        return [sys.executable]
    if modules not in _servers:
        _servers[modules] = _start(modules)
    return [sys.executable, "-I", "-S", __file__, "ask", _servers[modules]]


def settings(environment):
    """The variables that Python reads only as it starts."""
    return {k: v for k, v in environment.items() if k.startswith(("PYTHON", "LANG", "LC_"))}


def _start(modules):
    import atexit
    import subprocess
    import tempfile

    folder = tempfile.TemporaryDirectory()
    address = f"{folder.name}/socket"
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(address)
        listener.listen()
        server = subprocess.Popen(
            [sys.executable, "-P", __file__, "serve", str(listener.fileno()), *modules],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            pass_fds=[listener.fileno()],
            cwd=folder.name,
            env={**_ENVIRONMENT, "OPENBLAS_NUM_THREADS": "1"},  # Threads do not survive a fork.
        )
    atexit.register(folder.cleanup)
    atexit.register(server.communicate)
    atexit.register(server.kill)
    said = b""
    while (line := server.stdout.readline()) != b"ready\n":
        assert line, said.decode()
        said += line
    return address


def _ask(address, *arguments):
    with socket.socket(socket.AF_UNIX) as connection:
        connection.connect(address)
        socket.send_fds(connection, [b"."], [0, 1, 2, os.open(".", os.O_PATH)])
        connection.sendall(marshal.dumps((list(arguments), dict(os.environ))))
        status = int(connection.recv(16))
    if status < 0:
        os.kill(os.getpid(), -status)
    os._exit(status)


def _serve(listener, *modules):
    import gc
    import pkgutil
    import select
    from contextlib import suppress
    from importlib import import_module

    gc.disable()
    for name in modules:
        module = import_module(name.removesuffix(".*"))
        if name.endswith(".*"):
            for part in pkgutil.walk_packages(module.__path__, f"{module.__name__}."):
                import_module(part.name)
    gc.freeze()
    gc.set_threshold(*GC_THRESHOLDS)
    gc.enable()
    assert len(os.listdir("/proc/self/task")) == 1, "an import started a thread"  # noqa: PTH208
    print("ready", flush=True)

    with socket.socket(fileno=int(listener)) as listener:
        # Standard input closes when the tests end, however they do.
        while sys.stdin not in select.select([listener, sys.stdin], [], [])[0]:
            with listener.accept()[0] as connection:
                if not os.fork():
                    arguments = _fork_for(connection)
                    break
            with suppress(ChildProcessError):
                while os.waitpid(-1, os.WNOHANG)[0]:
                    pass
        else:
            os._exit(0)
    _run(arguments)


def _fork_for(connection):
    """Returns only in the command's process. Its parent stays to tell the client how it ended."""
    import select
    import signal

    *streams, folder = socket.recv_fds(connection, 1, 4)[1]
    with connection.makefile("rb") as request:
        arguments, environment = marshal.load(request)
    if command := os.fork():
        try:
            while not (ended := os.waitpid(command, os.WNOHANG))[0]:
                if select.select([connection], [], [], 0.01)[0]:  # The client was killed.
                    os.kill(command, signal.SIGKILL)
            connection.sendall(b"%d" % os.waitstatus_to_exitcode(ended[1]))
        finally:
            os._exit(0)
    os.fchdir(folder)
    os.close(folder)
    for number, stream in enumerate(streams):
        os.dup2(stream, number)
        os.close(stream)
    os.environ.clear()
    os.environ.update(environment)
    return arguments


def _run(arguments):
    import runpy

    if arguments[0] == "-m":
        sys.argv = arguments[1:]
        sys.path.insert(0, os.path.realpath("."))
        runpy.run_module(sys.argv[0], run_name="__main__", alter_sys=True)
    else:
        sys.argv = arguments
        runpy.run_path(sys.argv[0], run_name="__main__")


if __name__ == "__main__":
    {"ask": _ask, "serve": _serve}[sys.argv[1]](*sys.argv[2:])
