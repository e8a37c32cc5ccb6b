"""Running the examples in a page of the manual."""

import re
import shlex
from pathlib import Path


def blocks(text, language):
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.S | re.M)


def run_examples(text, cli):
    """A block whose language is followed by a file's name, as in "text data.txt", is first saved under that name."""
    for name, content in re.findall(r"^```\w+ (\S+)\n(.*?)^```", text, re.S | re.M):
        Path(name).write_text(content, "utf-8")
    for block in blocks(text, "console"):
        for line in re.findall(r"^\$ (.*)", block.replace("\\\n", ""), re.M):
            program, *arguments = shlex.split(line, comments=True)
            if program == "printf":
                # The first release's manual wrote a file in this way, and Windows has no such command.
                Path(arguments[-1]).write_text(arguments[0].replace("\\n", "\n"), "utf-8")
                continue
            assert program == "roofline", line
            result = cli(*arguments)
            assert (line, result.status, bool(result.out)) == (line, 0, True), result.err
    for block in blocks(text, "python"):
        exec(block, {})
