"""Errors meant for the user, and the limits past which input is refused."""

MAX_ROWS = 1_000_000
MAX_COLUMNS = 16_384
MAX_INPUT_BYTES = 2 * 2**30


class RooflineError(Exception):
    """A refusal whose message names the place and the cause. It is shown as it is, with no traceback."""

    @property
    def message(self) -> str:
        """Unlike `str(error)`, it is still a `Message` where one was given, for a front end to word."""
        return self.args[0] if len(self.args) == 1 and isinstance(self.args[0], str) else str(self)


class UnexpectedError(RooflineError):
    """A fault of the program's own, as the Python interface raises it. Its `__cause__` is the original."""


def system_refusal(error: OSError) -> RooflineError:
    """For a failure of the system that nothing nearer to it has explained."""
    place = f"{error.filename}: " if error.filename else ""
    return RooflineError(f"{place}the system says: {error.strerror or error}.")


def check_size(rows: int, columns: int = 0) -> None:
    """Refuse a table that is past the limits."""
    if rows > MAX_ROWS:
        raise RooflineError(f"The table would have {rows:,} rows, and the limit is {MAX_ROWS:,} kernel rows.")
    if columns > MAX_COLUMNS:
        raise RooflineError(f"The table would have {columns:,} columns, and the limit is {MAX_COLUMNS:,} columns.")


def cannot_read(error: OSError) -> RooflineError:
    """The refusal for a file that the system would not let be read. The caller adds its name."""
    return RooflineError(f"it cannot be read: {(error.strerror or str(error)).lower()}.")
