"""Progress and warnings, which go to standard error through the `glotfit` logger."""

import logging
import re
import sys
import time

log = logging.getLogger("glotfit")
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def printable(text: str) -> str:
    """Keep escape sequences in users' labels from acting on the terminal."""
    return _CONTROL.sub(lambda match: repr(match[0])[1:-1], text)


class _StandardError(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        prefix = "warning: " if record.levelno >= logging.WARNING else ""
        clear = "\r\x1b[K" if sys.stderr.isatty() else ""
        end = "" if clear and getattr(record, "passing", False) else "\n"
        print(clear + prefix + printable(record.getMessage()), end=end, file=sys.stderr, flush=True)


log.addHandler(_StandardError())
log.setLevel(logging.INFO)
log.propagate = False


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"


class Progress:
    """Shows the time left: on one line in a terminal, and now and then in a log."""

    def __init__(self, title: str, total: float, done: float = 0) -> None:
        self.title, self.total, self.first = title, total, done
        self.started = time.monotonic()
        self.next_line = self.started + 1

    def seconds_left(self, done: float) -> float:
        elapsed = time.monotonic() - self.started
        return elapsed * (self.total - done) / max(done - self.first, 1e-9)

    def update(self, done: float) -> None:
        if (now := time.monotonic()) >= self.next_line:
            self.next_line = now + (0.5 if sys.stderr.isatty() else 30)
            left = duration(self.seconds_left(done))
            log.info(f"{self.title}: {done / self.total:.0%}, {left} left", extra={"passing": True})
