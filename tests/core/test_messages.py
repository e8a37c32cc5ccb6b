import ast
import copy
import re
from pathlib import Path

from roofline_gui.api.refusals import as_keyword
from roofline_gui.cli.wording import with_flags
from roofline_gui.core.messages import Argument, Message, use, worded
from roofline_gui.ui.messages import for_window


def test_each_front_end_words_a_hint_for_itself_and_leaves_users_text_alone():
    text = "a.csv: 'Slow? If so, use --map' was skipped."
    message = copy.deepcopy("a.csv: " + Message(text[7:], use("To read it", Argument("header_row", 6))))
    assert (message, for_window(message)) == (text, text)
    assert with_flags(message) == f"{text} To read it, use --header-row 6."
    assert worded(message, as_keyword) == f"{text} To read it, use header_row=6."


def test_only_the_command_line_writes_its_flags():
    package = Path(__file__).parents[2] / "roofline_gui"
    flag = re.compile(r"(?<!ncu )--(map|sheet|header-row|no-fold|machine|set|vary|seek|precision)\b")
    found = []
    for path in set(package.rglob("*.py")) - set(package.glob("cli/*.py")):
        if flag.search(source := path.read_text("utf-8")):
            nodes = list(ast.walk(ast.parse(source)))
            docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
            texts = (str(node.value) for node in nodes if isinstance(node, ast.Constant) and node not in docstrings)
            found += filter(flag.search, texts)
    assert found == []
