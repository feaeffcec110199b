import sys

from support import run

SCRIPT = """
import signal, sys, time
from pocketzero.pipeline.cli import main
from pocketzero.pipeline.cli.commands import games

class Interrupted:
    def __del__(self):
        signal.raise_signal(signal.SIGINT)

def command(_):
    Interrupted()
    time.sleep(20)

signal.signal(signal.SIGINT, signal.default_int_handler)
games.games = command
main(["games"])
"""


def test_ctrl_c_stops_a_command_even_where_python_drops_exceptions():
    assert run(command=[sys.executable, "-c", SCRIPT], status=130).stderr == "\nStopped.\n"
