"""What programs may rely on in a release: its public names, their arguments, its flags, and its manual's examples.

PYTHONPATH=CHECKOUT python -P tests/released_interface.py > tests/data/released-interface.json
"""

import argparse
import ast
import inspect
import json
import re
from enum import EnumMeta
from importlib import import_module
from pathlib import Path

import roofline_gui
from roofline_gui.cli.main import COMMANDS

MAY_MOVE = re.compile(r"\.(ui|cli\.(?!main)|formats\.(tables|workbook)\.|analysis\.advice_|workloads\.llm_)")


def arguments(thing):
    """Their names in order, with `*` before those that only a keyword gives and `=` after those with a default."""
    try:
        found = inspect.signature(thing).parameters.values() if callable(thing) else ()
    except ValueError:
        found = ()
    plain = (each for each in found if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD))
    return ["*" * (p.kind is p.KEYWORD_ONLY) + p.name + "=" * (p.default is not p.empty) for p in plain]


def _defined(body):
    for node in body:
        targets = getattr(node, "targets", [getattr(node, "target", None)])
        names = [each.id for target in filter(None, targets) for each in ast.walk(target) if isinstance(each, ast.Name)]
        yield from (name for name in [getattr(node, "name", "_"), *names] if not name.startswith("_"))


def public_names(module):
    tree, found = ast.parse(Path(module.__file__).read_bytes()), {}
    classes = {node.name: node for node in tree.body if isinstance(node, ast.ClassDef)}
    for name in [*_defined(tree.body), *getattr(module, "__all__", ())]:
        thing = getattr(module, name, None)
        if inspect.isroutine(thing) or inspect.isclass(thing) or hasattr(thing, "__wrapped__") or name.isupper():
            found[name] = [] if isinstance(thing, EnumMeta) else arguments(thing)
        for member in _defined(classes[name].body) if name in classes and name in found else ():
            if hasattr(thing, member):
                found[f"{name}.{member}"] = arguments(m) if inspect.isroutine(m := getattr(thing, member)) else []
    return {name: each for name, each in found.items() if len(name) > 1}


def flags(command):
    import_module(f"roofline_gui.cli.{command}").configure(parser := argparse.ArgumentParser())
    return sorted(flag for action in parser._actions for flag in action.option_strings)


if __name__ == "__main__":
    root = Path(roofline_gui.__file__).parents[1]
    paths = (path.relative_to(root).with_suffix("") for path in sorted(root.glob("roofline_gui/**/*.py")))
    modules = [name for path in paths if not MAY_MOVE.search(name := ".".join(path.parts).removesuffix(".__init__"))]
    pages = {path.name: path.read_text("utf-8") for path in (root / "README.md", *sorted(root.glob("docs/*.md")))}
    examples = {name: re.findall(r"^```(?:console|python)\n.*?^```\n", t, re.S | re.M) for name, t in pages.items()}
    parts = {
        "names": {name: public_names(import_module(name)) for name in modules},
        "flags": {command: flags(command) for command in (*COMMANDS, "window")},
        "examples": {name: "".join(blocks) for name, blocks in examples.items() if blocks},
    }
    lines = {part: ",\n".join(f"{json.dumps(k)}: {json.dumps(v)}" for k, v in parts[part].items()) for part in parts}
    print("{\n" + ",\n".join(f'"{part}": {{\n{text}\n}}' for part, text in lines.items()) + "\n}")
