"""`make fuzz`: libFuzzer on each game's readers, under the sanitizers, from recorded games."""

import os
import subprocess
import sys

from pocketzero.engine.definition.game import find_game
from pocketzero.engine.native.compiler import build
from pocketzero.engine.rules.check import SANITIZERS
from support import ARENA_GAMES, GAMES, ROOT, TESTS, records, start

FLAGS = [*SANITIZERS, "-fsanitize=fuzzer", "-D_GLIBCXX_ASSERTIONS", "-Wno-psabi"]


def seeds(name):
    for record in records(f"{name}.games")[:20]:
        yield [start(name, record).setup, *map(str, record["moves"][:40])]
    for record in records(f"{name}.transcripts") if name in ARENA_GAMES else []:
        for seat in (0, 1):
            yield [line for turn in record["turns"][seat:6:2] for line in turn["input"]]


def fuzz(name, seconds):
    game, folder = find_game(name), ROOT / "build" / "fuzz" / name
    (folder / "corpus").mkdir(parents=True, exist_ok=True)
    for number, lines in enumerate(seeds(name)):
        (folder / "corpus" / str(number)).write_text("\n".join(lines) + "\n")
    source = game.prelude(next(iter(game.encoders))) + (TESTS / "cpp" / "fuzz.cpp").read_text()
    program = build("fuzz", source, FLAGS)
    limits = [f"-max_total_time={seconds}", "-max_len=2000", "-timeout=10", "-rss_limit_mb=1024"]
    done = subprocess.run(
        [program, *limits, "corpus"], cwd=folder, capture_output=True, text=True, errors="replace"
    )
    print(f"{name}:", *done.stderr.splitlines()[-60 if done.returncode else -1 :], sep="\n  ")
    return done.returncode


if __name__ == "__main__":
    os.environ["CXX"] = "clang++"
    faults = [fuzz(name, sys.argv[1]) for name in sys.argv[2:] or GAMES]
    sys.exit(any(faults))
