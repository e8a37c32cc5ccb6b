"""Telling how a text file is encoded from its first bytes. Excel's Unicode text and PowerShell's `>` are UTF-16."""

import codecs
import re

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8-sig"),
)
_COLOURS = re.compile(r"\x1b\[[\d;]{0,40}[mK]")
_PLAIN_SIGNS = {0xA0: 0x20} | {0xFEE0 + code: code for code in range(0x21, 0x7F)}


def encoding_of(head: bytes) -> str:
    """A codec that also drops the mark. UTF-8 is only presumed: text that it fails on is most likely Windows-1252."""
    if marked := next((name for mark, name in _MARKS if head.startswith(mark)), None):
        return marked
    even, odd = head[:512:2], head[1:512:2]
    if odd.count(0) > len(odd) * 0.6 > even.count(0) * 4:
        return "utf-16-le"
    return "utf-16-be" if even.count(0) > len(even) * 0.6 > odd.count(0) * 4 else "utf-8"


def plain_text(text: str) -> str:
    """Without what a terminal, a web page or a keyboard for wide characters adds to a tool's output."""
    text = _COLOURS.sub("", text) if "\x1b" in text else text
    return text if text.isascii() else text.translate(_PLAIN_SIGNS)
