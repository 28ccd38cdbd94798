from __future__ import annotations

import faulthandler
import os
import signal
import sys
import traceback
from collections.abc import Callable
from typing import NoReturn

from ._errors import Error, Stopped
from ._peer import Peer
from ._pipes import Pipes, encode_text

# JSON may spend 12 bytes on a character, and a header has 64 KiB.
_MAX_STACK = 5000


def main(run: Callable[[Peer], object], *, random: bool = False) -> NoReturn:
    """Run this task's share of the job, and exit.

    A recovery checks that the program repeats itself, and starts the job again if it does not. With `random`,
    the program declares that it differs from run to run on purpose, and is not checked.
    """
    if os.environ.pop("LOCKSTEP_STREAMING", None) is None:
        sys.exit(f"This is a Lockstep program. Run it with: bspctl submit {sys.argv[0]}")
    faulthandler.enable()
    signal.signal(signal.SIGTERM, _stop)
    # A multiprocessing pool ends its processes with the same signal.
    os.register_at_fork(after_in_child=lambda: signal.signal(signal.SIGTERM, signal.SIG_DFL))
    try:
        _serve(run, Pipes(), random)
    except Stopped:
        sys.exit(1)
    sys.exit(0)


def _stop(*_: object) -> NoReturn:
    raise Stopped


def _serve(run: Callable[[Peer], object], pipes: Pipes, random: bool) -> None:
    try:
        peer = Peer(pipes, random)
        try:
            run(peer)
        except SystemExit as leaving:
            if leaving.code:
                raise
        peer._flush()
    except Error as error:
        pipes.call("fail", encode_text(error))
    except Exception as fault:
        # The first frame is this function's.
        frames = fault.__traceback__.tb_next if fault.__traceback__ else None
        stack = "".join(traceback.format_exception(type(fault), fault, frames))
        pipes.call("fail", encode_text(f"{type(fault).__name__}: {fault}"), stack=stack[-_MAX_STACK:])
    else:
        pipes.call("done")
