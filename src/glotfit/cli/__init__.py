"""The command line: a thin front on the verbs."""

import errno
import gc
import os
import sys

from glotfit.console import printable
from glotfit.errors import GlotfitError, TrainingFailed


def _stop(message: str, status: int) -> None:
    print(printable(message), file=sys.stderr)
    sys.exit(status)


def main() -> None:
    # Imports, vocabularies and corpora make millions of objects, and hardly any cycles.
    gc.set_threshold(200_000)
    # Torch's large tensors then fault in as a few huge pages. It reads this once, as it loads.
    os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")
    from glotfit.cli.commands import app

    try:
        app(prog_name="glotfit")
    except TrainingFailed as error:
        _stop(f"failed: {error}", 1)
    except GlotfitError as error:
        _stop(f"error: {error}", 2)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except ModuleNotFoundError as error:
        _stop(f"error: this command needs {error.name}. Install glotfit with its dependencies.", 2)
    except OSError as error:
        full = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
        mend = " The disk is full: free some space and run the same command again." * full
        _stop(f"error: {error}.{mend}", 2)
