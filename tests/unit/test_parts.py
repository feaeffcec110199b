"""Small parts that need no compiler and no Ray."""

import os
import signal
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pocketzero import UserError
from pocketzero.actors import child as children
from pocketzero.actors.child import Child, Crashed, Overdue
from pocketzero.arena.rating import ratings
from pocketzero.arena.results import Played, Result
from pocketzero.cores import cpu_quotas
from pocketzero.passwords import without_passwords, without_pieces_of
from pocketzero.pipeline.distillation.bots import is_a_clear_win
from pocketzero.pipeline.distillation.selection import choose
from pocketzero.storage import formats, run
from pocketzero.storage.folder import Folder
from pocketzero.storage.log import Log
from pocketzero.storage.records import MatchRecord
from pocketzero.storage.tensors import decode_tensors, encode_tensors


@pytest.mark.parametrize(
    ("membership", "files", "quotas"),
    [
        ("0::/a/b", {"a/cpu.max": "150000 100000\n", "a/b/cpu.max": "max 100000\n"}, [1.5]),
        ("0::/outside/the/container", {"cpu.max": "50000 100000\n"}, [0.5]),
        (
            "1:cpu,cpuacct:/a",
            {"cpu/a/cpu.cfs_quota_us": "200", "cpu/a/cpu.cfs_period_us": "100"},
            [2],
        ),
        ("1:cpu:/", {"cpu/cpu.cfs_quota_us": "-1\n", "cpu/cpu.cfs_period_us": "100\n"}, []),
    ],
)
def test_a_quota_is_found_in_any_cgroup_above_the_process(membership, files, quotas):
    for name, text in files.items():
        Folder.local("groups").write(name, text.encode())
    Path("membership").write_text(f"4:memory:/x\n{membership}\n")
    assert list(cpu_quotas(Path("groups"), Path("membership"))) == quotas


def test_the_awake_clock_leaves_out_a_suspension():
    script = (
        "from pocketzero.awake import awake; a = awake(); print(flush=True); input(); "
        "print(awake() - a)"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", script], **pipes) as process:
        process.stdout.readline()
        process.send_signal(signal.SIGSTOP)
        time.sleep(4)
        process.send_signal(signal.SIGCONT)
        assert float(process.communicate("\n")[0]) < 2


@given(
    st.text("xyz:/#%&= '") | st.text("xyz:@#%&='"),
    st.sampled_from(["http", "mysql+pymysql", "ray"]),
)
def test_no_password_survives(password, scheme):
    address = f"{scheme}://me:J{password}J@host:80/a"
    for text in (f"To continue: uri={address} seed=2", f"'{address}' failed"):
        assert "J" not in without_passwords(text)
        assert "host:80/a" in without_passwords(text)


def test_only_passwords_are_hidden():
    for text in ("s3://runs/a@b", "http://127.0.0.1:5050/x?id=3", "runs/a:c=1", "me@host"):
        assert without_passwords(text) == text
    assert without_passwords("sql://h/db?a=1&password=x&b=2") == "sql://h/db?a=1&password=***&b=2"
    assert without_pieces_of("http://me:sec/ret@h", "Bad port 'sec'") == "Bad port '***'"


def echo(send, value):
    send("heard")
    if isinstance(value, BaseException):
        raise value
    if isinstance(value, signal.Signals):
        os.kill(os.getpid(), value)
    return value


def test_a_child_gives_its_value_its_error_or_its_fate(monkeypatch):
    def result(value, **options):
        heard = []
        with Child(echo, value, listener=heard.append) as child:
            answer = child.result(**options)
        return heard, answer

    assert result(3) == (["heard"], 3)
    with pytest.raises(UserError, match="a mistake"):
        result(UserError("a mistake"))
    with pytest.raises(Crashed, match="KeyError"):
        result(KeyError())
    with pytest.raises(Crashed, match="SIGKILL"):
        result(signal.SIGKILL)
    with pytest.raises(Overdue):
        result(signal.SIGSTOP, is_overdue=lambda: True)
    monkeypatch.setattr(children, "LONGEST_SILENCE", 1)
    with pytest.raises(Crashed, match="no sign of life"):
        result(signal.SIGSTOP)


def test_a_log_grows_and_leaves_a_linked_one_alone():
    Path("other.log").write_text("theirs\n")
    Path("train.log").symlink_to("other.log")
    with Log(Folder.local("."), "train.log") as log:
        log.add("one\ntwo")
        time.sleep(0.1)
        log.add("three")
    lines = Path("train.log").read_text().splitlines()
    assert [line.split()[-1] for line in lines] == ["theirs", "one", "two", "three"]
    assert Path("other.log").read_text() == "theirs\n"


def test_a_stored_name_cannot_lead_out_of_its_run():
    Folder.local("elsewhere").write("bot.cpp", b"theirs")
    (folder := Folder.local("run")).write_json(run.PRESENT_BOT, {"from": "../elsewhere"})
    assert run.present_bot(folder) is None


def test_an_older_format_goes_through_each_later_migration(monkeypatch):
    def adding(step):
        return lambda old: formats.Stored(old.header | {step: True}, old.body)

    monkeypatch.setitem(formats.MIGRATIONS, "net", [])
    first = encode_tensors(formats.stamp("net"), {})
    monkeypatch.setitem(formats.MIGRATIONS, "net", [adding("a")])
    second = encode_tensors(formats.stamp("net"), {})
    monkeypatch.setitem(formats.MIGRATIONS, "net", [adding("a"), adding("b")])
    present = {"kind": "net", "format": 3, "b": True}
    assert decode_tensors(first, "net", "")[0] == present | {"a": True}
    assert decode_tensors(second, "net", "")[0] == present


def test_repeated_games_do_not_narrow_a_rating():
    def margin(**counts):
        return ratings(2, [MatchRecord(1, 0, score=0.6, **counts)])[1].margin

    assert margin(games=1000, distinct=400) == margin(games=400) > margin(games=1000)


def test_a_candidate_must_lead_the_first_by_the_error_of_their_difference():
    """Against the teacher alone, that error is 1.4 times each one's: 25 Elo here, and not 17."""

    def chosen(score):
        matches = [MatchRecord(1, 0, 400, 0.5), MatchRecord(2, 0, 400, score)]
        return choose(ratings(3, matches, anchor=1))

    assert (chosen(0.53), chosen(0.54)) == (1, 2)


def test_a_bare_majority_does_not_replace_a_bot():
    def won(pairs):
        games = (Played("", (str(n),), True, 0, float(n < pairs), None, [], []) for n in range(100))
        return Result([(game, replace(game, a_seat=1)) for game in games], "random")

    assert [is_a_clear_win(won(pairs)) for pairs in (50, 52, 56)] == [False, False, True]
