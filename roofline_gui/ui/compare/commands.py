"""Changes to the scenarios, which the Compare sheet's buttons and the Tools menu both make."""

from collections.abc import Callable
from functools import partial

from roofline_gui.analysis.scenarios import NoFp8Peak, WhatIf, add_what_if
from roofline_gui.core.errors import RooflineError
from roofline_gui.ui.actions import Action
from roofline_gui.ui.machines.updating import add_to_compare
from roofline_gui.ui.messages import ask, show_error
from roofline_gui.ui.session import Session


def add_presets(session: Session) -> None:
    from roofline_gui.ui.machines.picker import choose_presets

    if machines := choose_presets(session.window):
        add_to_compare(session, machines)


def make_what_if(session: Session, index: int, what_if: WhatIf, assume_fp8: bool = False) -> None:
    try:
        state = add_what_if(session.snapshot, index, what_if, assume_fp8)
    except NoFp8Peak:
        answers = ["Assume twice its 16-bit peak", *["Only halve the bytes"] * (what_if is WhatIf.FP8_HALF_BYTES)]
        question = f"{session.state.machines[index].name} has no FP8 peak, so FP8 would compute no faster on it."
        if (answer := ask(session.window, question, answers)) is not None:
            make_what_if(session, index, WhatIf.HALF_BYTES if answer else what_if, assume_fp8=True)
    except RooflineError as error:
        show_error(session.window, str(error))
    else:
        session.apply(f"What if: {what_if.words}", lambda _: state)


def what_if_actions(run: Callable[[WhatIf], None]) -> list[Action | None]:
    titles = {
        WhatIf.BANDWIDTH: "+50% &Bandwidth",
        WhatIf.COMPUTE: "+50% &Compute",
        WhatIf.FP8: "&FP8",
        WhatIf.FP8_HALF_BYTES: "F&P8 with Half the Bytes",
        WhatIf.HALF_BYTES: "&Half the Bytes",
        WhatIf.LINKS: "Twice the &Link Speed",
    }
    return [Action(title, partial(run, what_if)) for what_if, title in titles.items()]
