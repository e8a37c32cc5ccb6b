"""Where the user's files live, and writing any file so that a failure leaves the old one whole."""

import errno
import os
import shutil
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from roofline_gui.core.errors import RooflineError

_CAUSES = {
    errno.ENOSPC: "the disk is full",
    errno.EDQUOT: "your disk quota is used up",
    errno.EROFS: "the disk is read-only",
    errno.EISDIR: "it is a folder",
    errno.ENAMETOOLONG: "its name is too long",
    errno.ELOOP: "it is a link that leads back to itself",
}


def user_folder(name: str) -> Path:
    """A folder for the user's presets, settings or recovery files. `ROOFLINE_HOME` moves them all."""
    if home := os.environ.get("ROOFLINE_HOME"):
        return Path(home, name)
    import platformdirs

    return platformdirs.user_config_path("roofline", appauthor=False) / name


def bundled_folder(name: str) -> Path:
    """A folder of presets."""
    return _bundled("presets") / name


def manual_folder() -> Path:
    return _bundled("docs")


def _bundled(name: str) -> Path:
    """Inside the package once it is installed, and beside it in a checkout."""
    package = Path(__file__).resolve().parents[1]
    return (package if (package / name).is_dir() else package.parent) / name


def check_writable(path: Path) -> Path:
    """Refuse a path that plainly cannot be written, before any work is done. Returns it with its links followed."""
    try:
        target = Path(os.path.realpath(path))
        target.parent.stat()
        with suppress(FileNotFoundError):
            mode = target.stat().st_mode
            if not stat.S_ISREG(mode):
                # A rename would put a file in the place of a device or a pipe.
                raise _cannot_write(path, _CAUSES[errno.EISDIR] if stat.S_ISDIR(mode) else "it is not an ordinary file")
            if not os.access(target, os.W_OK):
                raise PermissionError(errno.EACCES, "read-only")
    except OSError as error:
        raise _cannot_write(path, write_fault(error)) from error
    return target


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a temporary file beside `path`, and rename it over `path` once it is written."""
    target = check_writable(path)
    temporary = target.with_name(f".{os.urandom(6).hex()}{target.suffix}")
    try:
        temporary.touch(exist_ok=False)
        yield temporary
        with temporary.open("rb+") as written:
            os.fsync(written.fileno())
        with suppress(OSError):
            shutil.copymode(target, temporary)
        os.replace(temporary, target)
    except OSError as error:
        raise _cannot_write(path, write_fault(error)) from error
    finally:
        with suppress(OSError):
            temporary.unlink()


def _cannot_write(path: Path, cause: str) -> RooflineError:
    kept = " The file that was there is unchanged." if os.path.isfile(path) else ""
    return RooflineError(f"{path}: it could not be written, because {cause}.{kept}")


def write_fault(error: OSError) -> str:
    """Why something could not be written, as the end of a sentence."""
    if isinstance(error, PermissionError):
        return "it or its folder is read-only, or it is open in another program, such as Excel"
    if isinstance(error, FileNotFoundError | NotADirectoryError):
        return "its folder does not exist"
    return _CAUSES.get(error.errno or 0) or f"the system says: {error.strerror or error}"
