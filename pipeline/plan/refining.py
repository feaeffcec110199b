"""When a run only refines the net that `from=` gave, at a lower learning rate.

At the usual rate a net forgets within some millions of positions. A run's games would teach it
again, but a net file brings none, so it would end no stronger than the new games alone make it.
"""

from pocketzero.storage import run
from pocketzero.storage.folder import Folder
from pocketzero.storage.nets import NetFile
from pocketzero.storage.run import RunState

REFINING_RATE_SHARE = 0.2  # The rate then begins at about that with which the origin ended.
WELL_TRAINED = 60  # Core-minutes.
UNRECORDED = 120  # Core-minutes, for a file with no record. Such shipped nets had that many.
LONGEST_REFINING = 2  # Times the origin's training. A longer run has games enough of its own.


def refines(folder: Folder, state: RunState, core_minutes: float) -> bool:
    """Say whether a run of this length goes on with a well-trained net, without its games."""
    if state.inherited != 0 or not folder.has(run.ORIGIN):
        return False
    origin = NetFile.read(folder, run.ORIGIN)
    if (origin.encoder.name, origin.architecture.hidden) != (state.encoder.name, state.hidden):
        return False
    trained: float = UNRECORDED
    if origin.trainings:
        trained = 60 * sum(training.core_hours or 0 for training in origin.trainings)
    return trained >= WELL_TRAINED and core_minutes <= LONGEST_REFINING * trained
