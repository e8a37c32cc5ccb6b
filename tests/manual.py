"""Running the examples in a page of the manual."""

import re
import shlex
import subprocess


def blocks(text, language):
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.S | re.M)


def run_examples(text, cli):
    for block in blocks(text, "console"):
        for line in re.findall(r"^\$ (.*)", block.replace("\\\n", ""), re.M):
            program, *arguments = shlex.split(line, comments=True)
            if program != "roofline":
                subprocess.run(line, shell=True, check=True)
                continue
            result = cli(*arguments)
            assert (line, result.status, bool(result.out)) == (line, 0, True), result.err
    for block in blocks(text, "python"):
        exec(block, {})
