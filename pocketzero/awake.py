"""A clock that stands still while this process is suspended, as by Ctrl-Z."""

import threading
import time

TICK = 0.2  # Seconds between two readings by the clock's own thread.
LONGEST_GAP = 2.0  # A longer time with no reading and no work was spent suspended.


class AwakeClock:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._read_at: tuple[float, float] | None = None  # The wall time and the CPU time.
        self._suspended = 0.0

    def __call__(self) -> float:
        with self._lock:
            wall, cpu = time.monotonic(), time.process_time()
            if self._read_at is None:
                threading.Thread(target=self._keep_reading, daemon=True).start()
            else:
                last_wall, last_cpu = self._read_at
                idle = (wall - last_wall) - (cpu - last_cpu)
                if idle > LONGEST_GAP:
                    self._suspended += idle - TICK
            self._read_at = wall, cpu
            return wall - self._suspended

    def _keep_reading(self) -> None:
        while True:
            time.sleep(TICK)
            self()


awake = AwakeClock()  # Call it for the seconds since some fixed moment.
