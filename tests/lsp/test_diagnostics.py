import subprocess
import sys

import pytest
from lsprotocol import types

from taurec_dsl.language.analysis import analyze
from taurec_dsl.lsp.documents import Units
from tests.lsp.editor import CURSOR, applied, covered
from tests.support import CASES

on_shared_loop = pytest.mark.asyncio(loop_scope="module")
TASK = 'task t {\n  volunteer genres contains "Comedy"\n  on_ask runtime <= 100\n}\n'


@on_shared_loop
async def test_a_slip_is_shown_and_then_cleared(editor, uri):
    text = TASK.replace("runtime", "runtme")
    (found,) = await editor.show(uri, text)
    assert (found.code, found.severity) == ("unknown-field", types.DiagnosticSeverity.Error)
    assert covered(text, found.range) == "runtme"
    assert "did you mean `runtime`" in found.message
    editor.replace(uri, "runtme", "runtime")
    assert await editor.settled(uri) == []


@on_shared_loop
@pytest.mark.parametrize(
    ("line", "code", "place"),
    [
        ('on_ask rating > item("m01").ratng', "unknown-field", "ratng"),
        ("volunteer rating > 7 else rating > 8", "inert-constraint", "rating > 8"),
        ("after 1 offer {\n drop rating genres\n}", "syntax", "genres"),
    ],
)
async def test_a_slip_in_an_addition_is_marked_at_its_place(editor, uri, line, code, place):
    text = TASK.replace("}", f"{line}\n}}")
    found = await editor.show(uri, text)
    assert (code, place) in [(each.code, covered(text, each.range)) for each in found]


@on_shared_loop
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
async def test_places_count_in_utf_16_and_only_real_line_ends(editor, uri, newline):
    text = '# a\u2028b\x0cc\ntask t {\n  volunteer "🎬é🎬" != user.id and rating > 1\n}\n'
    assert await editor.show(uri, text.replace("\n", newline)) == []
    editor.replace(uri, "rating", "ratng")
    (found,) = await editor.settled(uri)
    assert found.range == types.Range(types.Position(2, 35), types.Position(2, 40))


@pytest.mark.parametrize(("encoding", "width"), [("utf-8", 7), ("utf-16", 4), ("utf-32", 3)])
def test_each_position_encoding(encoding, width):
    assert Units(encoding).width("é🎬a") == width
    assert Units(encoding).index("é🎬a b", width) == 3


@on_shared_loop
async def test_an_unsaved_buffer_changes_other_files_until_it_is_closed(editor, folder):
    tasks, names = folder / "tasks.tau", folder / "names.tau"
    tasks.write_text(TASK.replace("runtime <= 100", "short"))
    names.write_text("define short = runtime <= 100\n")
    assert await editor.open(folder / "domain.tau") == []
    await editor.show(names.as_uri(), "define other = runtime <= 100\n")
    await editor.codes_become(tasks.as_uri(), "unknown-field")
    editor.close(names.as_uri())
    await editor.codes_become(tasks.as_uri())
    await editor.codes_become(names.as_uri())


@on_shared_loop
async def test_changes_on_disk_are_noticed(editor, folder, uri):
    catalog = folder / "movies.json"
    content, domain = catalog.read_bytes(), (folder / "domain.tau").as_uri()
    catalog.unlink()
    await editor.show(uri, TASK.replace("{", "{\n  persona p"))
    await editor.codes_become(domain, "catalog")
    catalog.write_bytes(content)
    (folder / "people.tau").write_text("persona p {\n}\n")
    await editor.codes_become(domain)
    await editor.codes_become(uri)
    catalog.write_bytes(content.replace(b"Comedy", b"Farce"))
    await editor.until(uri, lambda p: "unsatisfiable" in [d.code for d in p.diagnostics])


@on_shared_loop
async def test_closing_the_last_file_clears_its_suite(editor, folder, uri):
    (other := folder / "other.tau").write_text("task u {\n  volunteer nonsense\n}\n")
    await editor.show(uri, TASK)
    await editor.codes_become(other.as_uri(), "unknown-field")
    editor.close(uri)
    await editor.codes_become(other.as_uri())


@on_shared_loop
async def test_each_sample_mistake_is_a_suite_of_its_own_as_for_check(editor):
    for path in sorted((CASES / "mistakes").glob("*.tau")):
        shown = [(d.code, d.range.start.line + 1) for d in await editor.open(path)]
        assert shown == [(d.code, d.line) for d in analyze(path).diagnostics if d.file == str(path)]
        editor.close(path.as_uri())


@on_shared_loop
async def test_an_untitled_buffer_is_a_suite_by_itself(editor, folder):
    (found,) = await editor.show("untitled:Untitled-1", TASK)
    assert found.code == "incomplete"
    included = f'include "{(folder / "domain.tau").as_posix()}"\n'
    assert await editor.show("untitled:Untitled-1", included + TASK) == []


@on_shared_loop
async def test_a_file_that_cannot_be_read_is_told(editor, folder, uri):
    (folder / "gone.tau").symlink_to(folder / "nowhere")
    await editor.show(uri, TASK)
    assert any(
        "gone.tau" in f"{p.uri} {d.message}" for p in editor.published for d in p.diagnostics
    )


@on_shared_loop
async def test_fast_typing_skips_to_the_latest_text(editor, uri):
    await editor.show(uri, TASK)
    editor.published.clear()
    for bound in range(100, 400):
        editor.replace(uri, f"<= {bound}", f"<= {bound + 1}")
    assert "inert-constraint" in [found.code for found in await editor.settled(uri)]
    assert len(editor.published) < 300


MANY = f"task t for $n in {list(range(101))} {{\n  volunteer short and vote_count != $n\n}}\n"


@on_shared_loop
async def test_an_edited_define_is_answered_before_many_tasks_are_proved(editor, folder):
    tasks, names = (folder / "tasks.tau").as_uri(), (folder / "names.tau").as_uri()
    await editor.show(names, "define short = runtime <= 100\n")
    assert await editor.show(tasks, MANY) == []
    editor.published.clear()
    editor.replace(names, "runtime <= 100", 'title == "Nothing"')
    await editor.codes_become(tasks, *["unsatisfiable"] * 101)
    early, late = editor.published
    assert (early.uri, [d.code for d in early.diagnostics]) == (names, ["unknown-value"])
    assert late.uri == tasks


@on_shared_loop
async def test_an_edit_does_not_wait_for_the_first_proofs(editor, folder):
    (folder / "tasks.tau").write_text(MANY)
    names = (folder / "names.tau").as_uri()
    editor.published.clear()
    editor.start(names, "define short = runtime <= 100\n")
    editor.replace(names, "runtime <= 100", 'title == "Nothing"')
    await editor.codes_become((folder / "tasks.tau").as_uri(), *["unsatisfiable"] * 101)
    about_them = [params for params in editor.published if params.diagnostics]
    assert about_them[0].uri == names


@on_shared_loop
async def test_a_file_whose_own_tasks_wait_says_so(editor, uri):
    await editor.show(uri, "define short = runtime <= 100\n" + MANY)
    editor.published.clear()
    editor.replace(uri, "runtime <= 100", "runtime <= 99")
    await editor.codes_become(uri)
    [[note], []] = (params.diagnostics for params in editor.published)
    assert note.message == "still proving 101 tasks of this file"


@on_shared_loop
async def test_every_request_survives_half_typed_text(editor, uri):
    text = (
        'define é = not (rating in 1..5) says """\n x"""\n'
        "policy p { must call get_metadata(item_id: id) }\n"
        'task t for $g in ["Drama"] {\n  hidden cast excludes [$g, "🎬\\""] # c\n}\n'
    )
    editor.published.clear()
    for end in range(0, len(text), 2):
        marked = text[:end] + CURSOR
        assert await editor.complete(uri, marked) is not None
        await editor.hover(uri, marked)
        await editor.fixes(uri, marked)
    assert all(
        found.code
        for params in editor.published
        if params.uri == uri
        for found in params.diagnostics
    )


@on_shared_loop
async def test_a_quick_fix_mends_the_slip(editor, uri):
    marked = TASK.replace("runtime", f'title != "🎬" and run{CURSOR}tme')
    (action,) = await editor.fixes(uri, marked)
    assert (action.title, action.is_preferred) == ("Write runtime", True)
    mended = applied(editor.texts[uri], *action.edit.changes[uri])
    assert mended == TASK.replace("runtime", 'title != "🎬" and runtime')


@on_shared_loop
@pytest.mark.parametrize(
    ("code", "marked"),
    [
        ("inert-constraint", TASK.replace("}", f"  hidden run{CURSOR}time < 900\n}}")),
        ("unused", f'persona {CURSOR}p {{ about "x" }}\n{TASK}'),
        (
            "leaked-constraint",
            f'persona p {{\n  about "No {CURSOR}Horror."\n}}\n'
            'task t {\n  persona p\n  hidden genres excludes "Horror"\n}\n',
        ),
    ],
)
async def test_allowing_a_warning_silences_it(editor, uri, code, marked):
    action = next(a for a in await editor.fixes(uri, marked) if a.title.startswith(f"Allow {code}"))
    assert await editor.show(uri, applied(editor.texts[uri], *action.edit.changes[uri])) == []


@on_shared_loop
async def test_formatting(editor, uri):
    text = 'task t{volunteer title!="🎬"}\r\n#🎬'
    (edit,) = await editor.format(uri, text)
    assert applied(text, edit) == 'task t {\r\n  volunteer title != "🎬"\r\n}\r\n\r\n#🎬\r\n'
    assert not await editor.format(uri, TASK)
    assert not await editor.format(uri, "task t {")


def test_a_missing_extra_gets_one_line():
    script = "import sys; sys.modules['pygls'] = None; from taurec_dsl.cli import main; main()"
    result = subprocess.run([sys.executable, "-c", script, "lsp"], capture_output=True, text=True)
    assert result.returncode == 2
    assert result.stderr.count("\n") == 1
    assert "pip install" in result.stderr and "[lsp]" in result.stderr
