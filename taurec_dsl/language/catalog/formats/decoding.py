"""Which encoding a text file has."""

import codecs
import io
import re

from taurec_dsl.language.catalog.cells import UnreadableCatalog

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8-sig"),
)
# Nearly any bytes decode as Windows-1252, so what would come out as nonsense is looked for:
# its unused bytes, UTF-8, whole words in another script, and Mac Roman's accented letters.
_NOT_WESTERN = (
    rb"[\x81\x8d\x8f\x90\x9d]|[\xc2-\xc5][\x80-\xbf]|[\xe2-\xef][\x80-\x90\x98-\x9f][\x80-\xbf]"
    rb"|[\xa1-\xff][\x80-\xff]{4}|[a-z][\x83\x88\x8a\x8c\x8e\x9f]|[a-z][\x87\x89\x91][a-z]"
    rb"|[A-Za-z][\xb3\xb9\xbf][a-z]"
)
_BYTES_AT_ONCE = 1 << 18


def open_text(content: bytes, encoding: str, newline: str | None = "") -> io.TextIOWrapper:
    return io.TextIOWrapper(io.BytesIO(content), encoding, newline=newline)


def detect_encoding(content: bytes) -> str:
    """An encoding in which all of the content can be read."""
    marked = next((name for mark, name in _MARKS if content.startswith(mark)), None)
    encoding = marked or _unmarked_utf16(content[:200]) or "utf-8"
    fault = _first_fault(content, encoding)
    if fault is None:
        return encoding
    if encoding == "utf-8" and not re.search(_NOT_WESTERN, content):
        return "cp1252"
    line = content[:fault].decode(encoding, "replace").count("\n") + 1
    expected = (
        "neither UTF-8 nor Windows-1252" if encoding == "utf-8" else "not all in one encoding"
    )
    raise UnreadableCatalog(
        f"it is {expected}: line {line} has the byte 0x{content[fault]:02x}",
        'save it as UTF-8 (in Excel, "CSV UTF-8")',
    )


def _unmarked_utf16(start: bytes) -> str | None:
    for offset, name in enumerate(("utf-16-be", "utf-16-le")):
        if start[offset::2].count(0) > len(start) / 4:
            return name
    return None


def _first_fault(content: bytes, encoding: str) -> int | None:
    decoder = codecs.getincrementaldecoder(encoding)()
    for start in range(0, len(content), _BYTES_AT_ONCE):
        end = min(start + _BYTES_AT_ONCE, len(content))
        try:
            decoder.decode(content[start:end], final=end == len(content))
        except UnicodeDecodeError as error:
            return end - len(error.object) + error.start
    return None
