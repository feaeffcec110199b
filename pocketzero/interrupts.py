"""Keep an interruption from being lost."""

import signal
import sys
import threading

RETRY_SECONDS = 0.05


def repeat_lost_interrupts(number: signal.Signals) -> None:
    """Send the main thread this signal whenever Python drops a KeyboardInterrupt.

    Python drops any exception that arises in `__del__`, or in some callbacks from native code.
    """
    previous = sys.unraisablehook

    def hook(lost: "sys.UnraisableHookArgs") -> None:
        if issubclass(lost.exc_type, KeyboardInterrupt):
            arguments = threading.main_thread().ident, number
            threading.Timer(RETRY_SECONDS, signal.pthread_kill, arguments).start()
        else:
            previous(lost)

    sys.unraisablehook = hook
