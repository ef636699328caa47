import pytest

from taurec_dsl.language.analysis import analyze
from taurec_dsl.language.catalog.reading import CACHE_FROM_BYTES
from taurec_dsl.loading import load_suite
from tests.language.catalog.support import read, values
from tests.support import taurec


def write_shop(folder, content, line=""):
    (folder / "shop.csv").write_bytes(content)
    (folder / "shop.tau").write_text(
        f'domain shop {{\n  catalog "shop.csv"\n  {line}\n}}\n'
        "task cheap { volunteer price < 2 }\n",
        encoding="utf-8",
    )
    return folder / "shop.tau"


def table(title):
    return f"id,title,price\na,Tea,1\nb,{title},2\nc,Milk,3\n"


@pytest.mark.parametrize(
    ("title", "saved_as", "declared"),
    [
        ("Żółć z Łodzi", "cp1250", "windows-1250"),
        ("Солярис", "cp1251", "Windows-1251"),
        ("抹茶", "shift_jis", "Shift_JIS"),
        ("Café", "mac_roman", "macintosh"),
        ("Café", "utf-8-sig", "utf-8"),
        ("Café", "utf-16", "utf-16"),
    ],
)
def test_a_declared_encoding_gives_the_right_text(tmp_path, caplog, title, saved_as, declared):
    path = write_shop(tmp_path, table(title).encode(saved_as), f'encoding "{declared}"')
    catalog = load_suite(path).world.catalog
    assert [field.name for field in catalog.fields] == ["id", "title", "price"]
    assert catalog.columns["title"].value(1) == title
    assert not caplog.records


@pytest.mark.parametrize(
    ("declared", "expected"),
    [
        ("windows-125", 'there is no text encoding "windows-125"'),
        ("base64", 'there is no text encoding "base64"'),
        ("utf-8", "on line 3, the byte 0xE9 is not UTF-8 text"),
    ],
)
def test_an_encoding_that_does_not_fit_is_an_error(tmp_path, declared, expected):
    path = write_shop(tmp_path, table("Café").encode("cp1252"), f'encoding "{declared}"')
    [error] = analyze(path).diagnostics
    assert error.code == "catalog"
    assert expected in error.message


@pytest.mark.parametrize("padding", [0, CACHE_FROM_BYTES], ids=["small", "cached"])
def test_a_guess_at_windows_1252_is_noted_and_fails_nothing(tmp_path, padding):
    content = table("Łódź").encode("cp1250") + b"\n" * padding
    path = write_shop(tmp_path, content)
    for _ in range(2):
        result = taurec("check", path)
        assert result.returncode == 0
        [note] = result.stderr.splitlines()
        assert 'shop.csv was read as Windows-1252, in which line 3 reads "b,£ódŸ,2"' in note
        assert '`encoding "windows-1250"`' in note
    write_shop(tmp_path, content, 'encoding "windows-1252"')
    assert taurec("check", path).stderr == ""


def test_a_file_that_mixes_encodings_is_never_misread_in_silence(tmp_path):
    """Releases of chardet differ on whether it is UTF-8 with a fault, or Windows-1252."""
    result = taurec("check", write_shop(tmp_path, table("Café").encode() + b"d,Caf\xe9,4\n"))
    is_refused = "on line 5, the byte 0xE9 is not" in result.stdout
    assert is_refused or 'line 3 reads "b,CafÃ©,2"' in result.stderr


def test_a_changed_encoding_line_is_not_answered_from_the_cache(tmp_path):
    content = table("Łódź").encode("cp1250") + b"\n" * CACHE_FROM_BYTES
    for line, title in [("", "£ódŸ"), ('encoding "windows-1250"', "Łódź")]:
        catalog = load_suite(write_shop(tmp_path, content, line)).world.catalog
        assert catalog.columns["title"].value(1) == title


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
@pytest.mark.parametrize("heading", ["BMI", "ID3", "MZ"])
def test_a_heading_that_starts_like_a_binary_format(tmp_path, heading, encoding):
    reading = read(tmp_path, f"{heading},title\n1,Café\n".encode(encoding))
    assert values(reading, "title") == ["Café"]


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_an_accent_at_the_end_of_a_long_file(tmp_path, encoding):
    rows = "".join(f"{number},Tea {number}\n" for number in range(30_000))
    reading = read(tmp_path, f"id,title\n{rows}x,Café au lait\n".encode(encoding))
    assert values(reading, "title")[-1] == "Café au lait"


def test_a_field_may_be_called_encoding(tmp_path):
    path = write_shop(tmp_path, b"id,encoding,price\na,mp3,1\nb,ogg,1\n", "field encoding: text")
    with path.open("a", encoding="utf-8") as source:
        source.write('task free { volunteer encoding == "ogg" }\n')
    assert [task.id for task in load_suite(path).tasks] == ["cheap", "free"]
