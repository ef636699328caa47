import pytest

from taurec_dsl.lsp.locating import Survey

DOMAIN, TASK, PERSONA = 'domain d {\n  catalog "c.csv"\n}\n', "task t {\n}\n", "persona p {\n}\n"


def include(path, rest=TASK):
    return f'include "{path}"\n{rest}'


# Each file, with its text and the suite that it belongs to.
LAYOUTS = {
    "a folder with subfolders": {
        "s/domain.tau": (DOMAIN, "s"),
        "s/people.tau": (PERSONA, "s"),
        "s/more/deep/tasks.tau": (TASK, "s"),
    },
    "the domain in a subfolder": {"s/world/d.tau": (DOMAIN, "s"), "s/tasks/a.tau": (TASK, "s")},
    "the domain beside its first tasks": {
        "s/main.tau": (DOMAIN + TASK, "s"),
        "s/b.tau": (TASK, "s"),
    },
    "two folders": {
        "a/d.tau": (DOMAIN, "a"),
        "a/t.tau": (TASK, "a"),
        "b/d.tau": (DOMAIN, "b"),
        "b/t.tau": (TASK, "b"),
        "stray/t.tau": (TASK, "stray/t.tau"),
    },
    "two files, each with a domain": {
        "a.tau": (DOMAIN + TASK, "a.tau"),
        "b.tau": (DOMAIN + TASK, "b.tau"),
    },
    "files that each include the domain": {
        "base.tau": (include("lib.tau", DOMAIN), "cases/a.tau"),
        "lib.tau": (PERSONA, "cases/a.tau"),
        "cases/a.tau": (include("../base.tau"), "cases/a.tau"),
        "cases/b.tau": (include("../base.tau"), "cases/b.tau"),
    },
    "files that include the domain, and share a persona": {
        "s/d.tau": (DOMAIN, "s"),
        "s/a.tau": (include("d.tau", PERSONA + TASK), "s"),
        "s/b.tau": (include("d.tau", "task u {\n  persona p\n}\n"), "s"),
    },
    "folders that share a domain": {
        "common/d.tau": (DOMAIN, "a"),
        "a/main.tau": (include("../common/d.tau"), "a"),
        "a/more.tau": (TASK, "a"),
        "b/main.tau": (include("../common/d.tau", ""), "b"),
        "b/more.tau": (TASK, "b"),
    },
    "a second domain by mistake": {
        "s/d.tau": (DOMAIN, "s"),
        "s/e.tau": (DOMAIN, "s"),
        "s/t.tau": (TASK, "s"),
    },
    "no tasks yet": {"s/d.tau": (DOMAIN, "s"), "s/p.tau": (PERSONA, "s")},
    "a new, empty file": {"s/d.tau": (DOMAIN + TASK, "s/d.tau"), "s/new.tau": ("ta", "s")},
    "a hidden file": {"s/d.tau": (DOMAIN + TASK, "s/d.tau"), "s/.x.tau": (TASK, "s/.x.tau")},
}


def write(root, layout):
    for name, (text, _) in layout.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)


@pytest.mark.parametrize("layout", LAYOUTS.values(), ids=LAYOUTS)
def test_each_file_finds_its_suite(tmp_path, layout):
    write(tmp_path, layout)
    survey = Survey({}, [tmp_path], None)
    found = {name: survey.root_of(tmp_path / name) for name in layout}
    assert found == {name: tmp_path / suite for name, (_, suite) in layout.items()}


def test_the_editor_may_be_opened_on_a_subfolder(tmp_path):
    write(tmp_path, LAYOUTS["a folder with subfolders"])
    deep = tmp_path / "s" / "more" / "deep"
    assert Survey({}, [deep], None).root_of(deep / "tasks.tau") == tmp_path / "s"


def test_files_that_include_each_other(tmp_path):
    write(tmp_path, {"a.tau": (include("b.tau", DOMAIN), ""), "b.tau": (include("a.tau"), "")})
    assert Survey({}, [tmp_path], None).root_of(tmp_path / "a.tau") == tmp_path / "b.tau"


def test_a_linked_subfolder_belongs_where_it_was_opened(tmp_path):
    write(tmp_path, {"s/d.tau": (DOMAIN, ""), "elsewhere/t.tau": (TASK, "")})
    (link := tmp_path / "s" / "more").symlink_to(tmp_path / "elsewhere")
    assert Survey({}, [], None).root_of(link / "t.tau") == tmp_path / "s"
