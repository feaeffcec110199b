"""Files and texts as users bring them: read like clean ones, or refused with their place."""

import gzip
import json
import re
import resource
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from pocketzero import UserError
from pocketzero.arena.lookup import MODELS, find_net_player
from pocketzero.engine.definition.game import BUILT_IN, Game, find_game
from pocketzero.engine.definition.settings import read_settings
from pocketzero.engine.rules.files import read_positions
from pocketzero.engine.rules.positions import IllegalMove, load_rules
from pocketzero.engine.rules.transcripts import compare_transcript
from pocketzero.export.packing import pack
from pocketzero.storage.tensors import decode_tensors, encode_tensors
from support import ARENA_GAMES, GAMES, positions, records, run, start

JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=8),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=5), inner),
    max_leaves=5,
)
OWARE = find_game("oware")
STUDENT = (MODELS / "oware" / "student.safetensors").read_bytes()


@st.composite
def damaged(draw, original):
    """Some of a text or of bytes is replaced by something else."""
    noise = st.binary(max_size=4) if isinstance(original, bytes) else st.text(max_size=4)
    begin = draw(st.integers(0, len(original)))
    end = draw(st.integers(begin, min(begin + 6, len(original))))
    elsewhere = original[draw(st.integers(0, len(original))) :][:3]
    return original[:begin] + draw(noise | st.just(elsewhere)) + original[end:]


def saved_by_windows(text):
    return ("\n" + text.replace("\n", "\n \n")).replace("\n", "\r\n").encode("utf-8-sig")


@pytest.mark.parametrize("name", GAMES)
def test_recorded_games_read_alike_from_a_messy_file_in_another_case(name):
    games = records(f"{name}.games")[:10]
    shouted = [game | {"moves": [str(m).swapcase() for m in game["moves"]]} for game in games]
    Path("clean").write_text("".join(f"{json.dumps(game)}\n" for game in games))
    Path("ça va.GZ").write_bytes(
        gzip.compress(saved_by_windows("\n".join(map(json.dumps, shouted))))
    )
    rules = load_rules(find_game(name.upper()))
    clean, messy = ([p.moves for p in read_positions(rules, f)] for f in ("clean", "ça va.GZ"))
    assert clean == messy == [tuple(map(str, game["moves"])) for game in games]


@pytest.mark.parametrize("name", GAMES)
def test_a_games_files_read_alike_as_windows_saves_them(name):
    clean = find_game(name)
    Path(f"{name}.hpp").write_text(clean.header, "utf-8-sig", newline="\r\n")
    Path(f"{name}.yaml").write_bytes(saved_by_windows(clean.settings))
    messy = Game.read(Path(f"{name}.hpp"))
    assert vars(replace(messy, settings=clean.settings, path=clean.path)) == vars(clean)


@pytest.mark.parametrize("name", GAMES)
def test_a_damaged_move_is_refused_or_is_a_legal_one(name):
    found = [p for p in positions(find_game(name), 3) if len(p.legal_moves(100)) < 100]

    @given(st.sampled_from(found), st.data())
    def check(position, data):
        legal = position.legal_moves()
        text = data.draw(damaged(data.draw(st.sampled_from(legal))))
        allowed = [(after.prompt(), after.result) for after in map(position.play, legal)]
        for read in (position.play, position.play_reply):
            try:
                after = read(text)
            except IllegalMove:
                assert text not in legal
            else:
                if name != "paper_soccer":  # Its turns have several spellings.
                    assert (after.prompt(), after.result) in allowed
                assert position.play(after.moves[-1]).moves == after.moves

    check()


@pytest.mark.parametrize("name", ARENA_GAMES)
def test_a_damaged_line_of_the_protocol_is_named(name):
    record = min(records(f"{name}.transcripts"), key=lambda record: len(record["turns"]))
    rules, setup = load_rules(find_game(name)), start(name, record).setup

    @settings(max_examples=50)
    @given(st.integers(0, 2), st.integers(0, 40), st.data())
    def check(turn, line, data):
        turns = json.loads(json.dumps(record["turns"]))
        lines = turns[turn]["input"]
        old = lines[line := line % len(lines)]
        lines[line] = data.draw(damaged(old).filter(lambda new: new.rstrip(" \r") != old))
        assert rules.accepts(rules.read_setup(lines) or setup)
        with pytest.raises(UserError, match=f"In turn {turn + 1}, line "):
            compare_transcript(rules, record | {"turns": turns}, setup)

    check()


@given(
    damaged(b'{"moves": ["2", "1"], "setup": null}')
    | st.fixed_dictionaries({"moves": JSON, "setup": JSON}).map(lambda r: json.dumps(r).encode())
)
@example(b'{"moves": ["\\ud800"]}')
@example(b'{"moves": [' + b"9" * 5000 + b"]}")
@example(b"[" * 100_000)
def test_any_line_of_a_positions_file_is_read_or_refused_by_its_number(line):
    Path("games").write_bytes(b'{"moves": []}\n\n' + line)
    try:
        found = read_positions(load_rules(OWARE), "games")
    except UserError as error:
        assert re.match("games, line [3-9]: ", str(error))
    else:
        assert list(found[1].moves) == [str(move) for move in json.loads(line)["moves"]]


@given(damaged((BUILT_IN / "connect4.yaml").read_text()))
@example("title: 2001-13-45")
@example("title: !!bool x")
@example("? [a]\n: 1")
@example("[" * 2000)
def test_any_yaml_is_read_or_refused_by_its_file(text):
    try:
        assert read_settings(text, Path("mine.yaml"))["clock"].thinking_ms > 0
    except UserError as error:
        assert str(error).startswith("mine.yaml")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (b"turn_ms: 50", b"turn_ms: yes", "line 2: clock.turn_ms is True"),
        (b"opening_plies: 4", b"opening_plies: 2.5", "line 3: opening_plies is 2.5"),
        (b"opening_plies: 4", b'arena: "no"', "line 3: arena must be true or false"),
        (b"opening_plies: 4", b"Title: Again", "line 3: This is not YAML: the key 'Title' stands"),
        (b"c: 0.46", b"c: 11", "line 5: search.c is 11"),
        (b"struct: Scalars", b"strukt: Scalars", "line 13: encoders.scalars has no key 'strukt'"),
        (b"selfplay_evals: 100", b"# \xe9", "line 4: This is not UTF-8"),
        (b"selfplay_evals: 100", b"# \0", "line 4: This is not YAML"),
    ],
)
def test_a_mistake_in_a_yaml_file_has_its_line(old, new, message):
    Path("mine.hpp").write_text(OWARE.header)
    Path("mine.yaml").write_bytes(OWARE.settings.encode().replace(old, new))
    with pytest.raises(UserError, match=re.escape(f"mine.yaml, {message}")):
        find_game("mine")


@given(damaged(STUDENT[:2000]), st.sampled_from([2000, 50_000, len(STUDENT)]))
def test_a_damaged_net_file_is_refused(head, length):
    Path("net.safetensors").write_bytes(head + STUDENT[2000:length])
    try:
        player = find_net_player(OWARE, "net.safetensors")
    except UserError as error:
        assert "net.safetensors" in str(error)
    else:
        assert player.net.encode() == find_net_player(OWARE, "student").net.encode()


@pytest.mark.parametrize("name", ["onitama", "dandelions"])
def test_a_net_from_another_program_is_refused_or_works(name):
    """Its checksum is right, whatever it holds."""
    game = find_game(name)
    file = MODELS / name / f"{'student' if game.arena else 'teacher'}.safetensors"
    header, tensors = decode_tensors(file.read_bytes(), "net", "")
    changes = [
        lambda tensor: tensor.astype(np.float32),
        lambda tensor: tensor.astype(np.int64) << 20,
        lambda tensor: tensor[1:],
        lambda tensor: tensor.ravel()[0],
        lambda tensor: tensor[None],
        lambda tensor: tensor + 10_000,
        lambda tensor: -tensor,
    ]
    facts = st.dictionaries(st.sampled_from(sorted(header)), JSON, max_size=1)

    @given(facts, st.dictionaries(st.sampled_from(sorted(tensors)), st.sampled_from(changes)))
    def check(facts, edits):
        edited = {key: change(tensors[key]) for key, change in list(edits.items())[:1]}
        Path("net.safetensors").write_bytes(encode_tensors(header | facts, tensors | edited))
        try:
            player = find_net_player(game, "net.safetensors")
        except UserError as error:
            assert "net.safetensors" in str(error)
        else:
            assert player.seat()
            assert not game.arena or pack(player.net.layers)

    check()


def write_excess():
    with gzip.open("bomb.gz", "wb", compresslevel=1) as file:
        file.write(bytes(10**7))
    Path("bomb.gz").write_bytes(Path("bomb.gz").read_bytes() * 500)
    Path("blank").write_text("\n" * 2_000_000)
    Path("wide").write_text("[" * 20_000_000)
    Path("long").write_text(json.dumps({"moves": ["0"] * 20_000}))
    with Path("huge.safetensors").open("wb") as file:
        file.truncate(10**10)
    laughs = (f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(20))
    Path("laughs.yaml").write_text(f"a0: &a0 ha\n{''.join(laughs)}title: *a20")
    Path("laughs.hpp").touch()


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("oware --positions bomb.gz", "bomb.gz has more than the 100,000,000 bytes"),
        ("oware --positions /dev/zero", "has more than the 100,000,000 bytes"),
        ("oware --positions blank", "blank has more than the 1,000,000 lines"),
        ("oware --positions wide", "wide, line 1: It has more than the 10,000,000 characters"),
        ("oware --positions long", "long, line 1: A position can have 10,000 moves"),
        ("oware --player huge.safetensors", "more than the 500,000,000 bytes"),
        ("laughs.hpp", "laughs.yaml has more than 10,000 values"),
    ],
)
def test_excess_is_refused_within_a_gigabyte_and_seconds(words, message):
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (2**30, 2**30))
        resource.setrlimit(resource.RLIMIT_CPU, (15, 15))

    write_excess()
    load_rules(OWARE)  # So that compiling does not count.
    assert message in run("analyse", *words.split(), status=2, preexec_fn=cap).stderr
