"""The entry point. Each command is a module, imported only when it is the one asked for."""

import argparse
import gc
import sys
from collections.abc import Sequence
from importlib import import_module

from roofline_gui import __version__

COMMANDS = {
    "calc": "one kernel from four numbers",
    "analyze": "a kernel table, profile or document",
    "build": "kernels from a shape: gemm, conv, attention, llm and more",
    "compare": "a workload on several machines",
    "diff": "what has changed from one run to another",
    "sweep": "a workload over a range of one parameter",
    "search": "the best values of several parameters, on several machines",
    "report": "the answer as a PDF, HTML or Markdown, for someone else to read",
    "machines": "list the presets, or show one machine",
    "measure": "measure this computer",
    "calibrate": "fit a machine's expected times to your measurements",
}
"""A command's module has `configure(parser)` and `run(args)`, which returns the exit status."""


def main(argv: Sequence[str] | None = None) -> int:
    from roofline_gui.cli.output import prepare_streams, printing, tell
    from roofline_gui.cli.wording import with_flags
    from roofline_gui.core.errors import RooflineError, UnexpectedError, system_refusal

    arguments = list(sys.argv[1:] if argv is None else argv)
    prepare_streams()
    if arguments and arguments[0] in COMMANDS:
        name = arguments.pop(0)
        if argv is None:
            # A command is over in seconds, and would spend a tenth of them looking for cycles.
            gc.set_threshold(100_000)
        parser = argparse.ArgumentParser(f"roofline {name}", description=COMMANDS[name])
    else:
        name = "window"
        parser = argparse.ArgumentParser(
            "roofline",
            usage="roofline [FILE] [options]\n       roofline COMMAND [options]",
            description="A roofline calculator that works like a spreadsheet. With no command, it opens the window.",
            epilog="commands:\n" + "\n".join(f"  {command:<11}{help}" for command, help in COMMANDS.items()),
            formatter_class=argparse.RawDescriptionHelpFormatter,
        )
        parser.add_argument("--version", action="version", version=f"roofline {__version__}")
    command = import_module(f"roofline_gui.cli.{name}")
    command.configure(parser)
    try:
        with printing():
            args = parser.parse_intermixed_args(arguments)
        status: int = command.run(args)
    except RooflineError as error:
        if isinstance(error, UnexpectedError) and error.__cause__:
            raise error.__cause__ from None
        tell(f"roofline: {with_flags(error.message)}")
        return 2
    except BrokenPipeError:
        # The reader, such as `head`, has had enough.
        return 0
    except OSError as error:
        tell(f"roofline: {system_refusal(error)}")
        return 2
    except KeyboardInterrupt:
        return 130
    return status
