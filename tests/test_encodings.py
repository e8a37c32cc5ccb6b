"""Text is never read or written in the system's own encoding, which on Windows is not UTF-8."""

import ast
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
FOLDERS = ("roofline_gui", "tests", "benchmarks", "accuracy", "packaging")


def lacks_encoding(call):
    keywords = {keyword.arg: keyword.value for keyword in call.keywords}
    method, function = getattr(call.func, "attr", ""), getattr(call.func, "id", "")
    if "encoding" in keywords or any(str(getattr(each, "value", "")).startswith("utf-") for each in call.args):
        return False
    if method in ("read_text", "write_text"):
        return len(call.args) < (1 if method == "read_text" else 2)
    if method in ("run", "Popen", "check_output"):
        return "text" in keywords
    if function == "open":
        # The Python interface has an `open` of its own.
        return ast.unparse(call) != "open(document)" and not any("b" in ast.unparse(mode) for mode in call.args[1:2])
    if method == "open":
        # Documents and archives have an `open` too, so a path's is known by its arguments.
        return "newline" in keywords or bool(call.args and re.fullmatch(r"'[rwax]\+?'", ast.unparse(call.args[0])))
    return False


@pytest.mark.parametrize("call", ["p.read_text()", "p.write_text(t)", "open(p)", "p.open('w')", "s.run(c, text=True)"])
def test_a_call_without_one_is_known(call):
    assert lacks_encoding(ast.parse(call, mode="eval").body)


def test_every_call_names_its_encoding():
    assert [
        f"{path.relative_to(ROOT)}:{node.lineno}"
        for folder in FOLDERS
        for path in (ROOT / folder).rglob("*.py")
        if re.search(rb"_text\(|open\(|text=True", source := path.read_bytes())
        for node in ast.walk(ast.parse(source))
        if isinstance(node, ast.Call) and lacks_encoding(node)
    ] == []
