"""A built workload for the tests of the cards and the knobs."""

from roofline_gui.document.machine_edits import pick_machine
from roofline_gui.document.state import State
from roofline_gui.formats.machine_files import find_machine
from roofline_gui.formats.model_config import load_model
from roofline_gui.workloads.builder import add_workload, read_request
from roofline_gui.workloads.catalog import BUILDERS


def llama(**options):
    state = pick_machine(State(), find_machine("h100-sxm"))
    options = {"model": "llama-3-70b", "tp": "8", "batch": "32", "context": "2048"} | options
    return add_workload(state, read_request(BUILDERS["llm"], options, state, load_model, True)).state
