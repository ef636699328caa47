import codecs
import textwrap

import pytest

from taurec_dsl.core.errors import TaurecError
from taurec_dsl.language.syntax import formatter
from taurec_dsl.language.syntax.formatter import format_source
from tests.support import taurec

A, B, C = ('"' + letter * 42 + '"' for letter in "abc")
MESSY, TIDY = 'task é{about"🎬"} #c\n', 'task é {\n  about "🎬"\n}  #c\n'


@pytest.mark.parametrize(
    ("line", "laid_out"),
    [
        ("hidden not(x in 1 .. -2.5)and y>=3", "hidden not (x in 1..-2.5) and y >= 3"),
        ('on_ask x in[\n"a" ,\n"b",\n]', 'on_ask x in ["a", "b"]'),
        ("hidden x>\u200b-6.5\u200b", "hidden x > -6.5"),
        ("policies a ,b,", "policies a, b"),
        ('on_ask x\nsays "a"\n\nhint "b"', 'on_ask x says "a" hint "b"'),
        (f"on_ask x says {A} hint {B}", f"on_ask x\n  says {A}\n  hint {B}"),
        ('on_ask x # a\n# b\nsays "c" # d', 'on_ask x  # a\n  # b\n  says "c"  # d'),
        (f"likes {A},{B},{C}", f"likes [\n  {A}, {B},\n  {C},\n]"),
        (f"on_ask x in [1, 2] or y in [{A},{B}]", f"on_ask x in [1, 2] or y in [\n  {A}, {B},\n]"),
        ("on_ask x in [1 # a\n,2,\n# b\n3]", "on_ask x in [\n  1,  # a\n  2,\n  # b\n  3,\n]"),
        (f"hidden (x == {A} or y == {B} and z)", f"hidden (\n  x == {A}\n  or y == {B} and z\n)"),
        (f"history {A} rated 1,{B},{C}", f"history {A} rated 1\nhistory {B}, {C}"),
        ('about """\n       a\n\n         b"""', 'about """\n  a\n\n    b\n"""'),
        ("\n\nturns 1\n\n\n\npatience 2\n\n", "turns 1\n\npatience 2"),
    ],
)
def test_lines(line, laid_out):
    expected = f"task t {{\n{textwrap.indent(laid_out, '  ')}\n}}\n"
    assert format_source(f"task t {{\n{line}\n}}") == expected


@pytest.mark.parametrize(
    ("text", "laid_out"),
    [
        ("", ""),
        ("\n\n# only a comment  ", "# only a comment\n"),
        (
            'include"a"\ninclude "b"\ndefine a=x\ndefine b=y\n\n\ndefine c=z\n# on t\ntask t{}',
            'include "a"\ninclude "b"\n\ndefine a = x\ndefine b = y\n\ndefine c = z\n\n'
            "# on t\ntask t {\n}\n",
        ),
        ("tool t ( a,b, ) # a\n{ # b\n}\n# c", "tool t(a, b) {  # a\n  # b\n}\n\n# c\n"),
        (
            "policy p{must call t (a :user.id,)or u( )}",
            "policy p {\n  must call t(a: user.id) or u()\n}\n",
        ),
        (
            f"task t for $a in [{A}], $b in [{B}] {{}}",
            f"task t for $a in [{A}],\n    $b in [{B}] {{\n}}\n",
        ),
    ],
)
def test_files(text, laid_out):
    assert format_source(text) == laid_out


def test_a_line_may_be_exactly_100_wide():
    def lines(width):
        return format_source(f'define d = x in ["a", "{"b" * (width - 25)}"]').splitlines()

    assert [len(line) for line in lines(100)] == [100]
    assert len(lines(101)) == 3


def test_text_that_does_not_parse_is_refused_with_its_place():
    with pytest.raises(TaurecError, match=":2:10: "):
        format_source("task t {\n turns 1 2\n}")


@pytest.mark.parametrize(("right", "wrong"), [("🎬", "x"), ("#c", ""), ("{", "")])
def test_a_fault_in_the_layout_is_caught(monkeypatch, right, wrong):
    lay_out = formatter.lay_out
    monkeypatch.setattr(formatter, "lay_out", lambda *a: lay_out(*a).replace(right, wrong))
    with pytest.raises(TaurecError, match="without changing"):
        format_source(MESSY)


def test_files_are_saved_as_they_were(tmp_path):
    forms = [
        (b"", "utf-8", "\n"),
        (codecs.BOM_UTF8, "utf-8", "\r\n"),
        (codecs.BOM_UTF16_LE, "utf-16-le", "\r\n"),
        (codecs.BOM_UTF16_BE, "utf-16-be", "\n"),
    ]

    def saved(text):
        return [mark + text.replace("\n", end).encode(codec) for mark, codec, end in forms]

    paths = [tmp_path / f"{number}.tau" for number in range(len(forms))]
    for path, content in zip(paths, saved(MESSY), strict=True):
        path.write_bytes(content)
    checked = taurec("fmt", tmp_path, "--check")
    assert checked.returncode == 1 and "4 files would be formatted" in checked.stdout
    assert [path.read_bytes() for path in paths] == saved(MESSY)
    assert taurec("fmt", *paths, fresh=True).returncode == 0
    assert [path.read_bytes() for path in paths] == saved(TIDY)
    assert taurec("fmt", tmp_path, "--check").returncode == 0


def test_a_file_in_windows_1252_stays_so(tmp_path):
    (path := tmp_path / "a.tau").write_bytes(b'task t{about"caf\xe9"}')
    result = taurec("fmt", path)
    assert result.returncode == 0 and "a.tau was read as Windows-1252" in result.stderr
    assert path.read_bytes() == b'task t {\n  about "caf\xe9"\n}\n'


def test_only_sound_files_inside_the_suite_are_edited(tmp_path):
    (suite := tmp_path / "suite").mkdir()
    kept = {tmp_path / "out.tau": MESSY, suite / "broken.tau": "task t{ turns\n}"}
    for path, text in {**kept, suite / "main.tau": 'include  "../out.tau"'}.items():
        path.write_text(text, encoding="utf-8")
    (suite / "link.tau").symlink_to(tmp_path / "out.tau")
    (suite / "mac.tau").write_bytes(b"#  cr\x8fme")
    result = taurec("fmt", suite)
    assert result.returncode == 1
    assert result.stdout.count("error[syntax]") == 2 and "broken.tau:1:" in result.stdout
    assert "link.tau" in result.stderr
    assert {path: path.read_text(encoding="utf-8") for path in kept} == kept
    assert (suite / "main.tau").read_text() == 'include "../out.tau"\n'


def test_a_wrong_path_stops_it_before_anything_is_written(tmp_path):
    (path := tmp_path / "a.tau").write_text(MESSY, encoding="utf-8")
    (tmp_path / "empty").mkdir()
    for wrong in ("missing", "empty"):
        result = taurec("fmt", path, tmp_path / wrong)
        assert result.returncode == 2 and wrong in result.stderr
    assert path.read_text(encoding="utf-8") == MESSY
