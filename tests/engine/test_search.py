import itertools
import random
from functools import cache, reduce

import pytest

from pitch import Pitch
from pocketzero.arena.lookup import find_player
from pocketzero.arena.match import Match, on_threads, play_match
from pocketzero.arena.players import MctsPlayer, RandomPlayer
from pocketzero.engine.bench.baselines import Expansions, ScalarNet
from pocketzero.engine.definition.game import find_game
from pocketzero.engine.nets.layers import VALUE_SCALE
from pocketzero.engine.play.searcher import Limit
from pocketzero.engine.rules.positions import Position, load_rules
from pocketzero.engine.rules.states import stack
from support import GAMES, heaps, monsters, positions, random_player, records

CONNECT4, OWARE = find_game("connect4"), find_game("oware")


def think(seat, position, evals):
    seat.begin(1)
    return seat.think(position, Limit(evals=evals))


def brute_force():
    """Exact values for the mover, by plain minimax on the rules."""
    known = {}

    def move_value(position, move):
        after = position.play(move)
        return value(after) if after.mover == position.mover else -value(after)

    def value(position):
        if position.over:
            return -position.result if position.mover else position.result
        if position.state not in known:
            known[position.state] = max(move_value(position, m) for m in position.legal_moves())
        return known[position.state]

    return value, move_value


@cache
def searcher(game, kind):
    if kind == "mcts":
        return MctsPlayer(game, 1).seat()
    megabytes = 1 if kind in ("cramped", "shared") else 128
    settings = {"megabytes": megabytes, "threads": 3 if kind == "shared" else 1}
    return random_player(game, next(iter(game.encoders)), [16], **settings).seat()


@pytest.mark.parametrize("kind", ["net", "cramped", "shared", "mcts"])
def test_proofs_never_contradict_the_solver(kind):
    rules, proofs = load_rules(CONNECT4), []
    for case in records("connect4.solved"):
        thought = think(searcher(CONNECT4, kind), rules.position(case["moves"]), 100_000)
        if thought.proven:
            assert thought.value == case["value"]
            assert thought.move in case["best"]
            proofs.append(thought.value)
        elif kind != "mcts":
            assert abs(thought.value) < 1
    assert len(proofs) > 60
    assert 0 in proofs or kind == "mcts"  # A draw takes the whole tree, so needs transpositions.


def test_proofs_in_paper_soccer_agree_with_a_plain_prover():
    game, cases = find_game("paper_soccer"), records("paper_soccer.forced")[:64]
    rules, seat = load_rules(game), find_player(game, "student").seat()
    thoughts = [think(seat, rules.position(case["moves"]), 50_000) for case in cases]
    proofs = [(t.value, case["value"]) for t, case in zip(thoughts, cases, strict=True) if t.proven]
    assert len(proofs) > 48
    assert all(ours == theirs for ours, theirs in proofs)


@pytest.mark.parametrize("kind", ["net", "mcts"])
def test_the_search_sees_owares_ply_cap(kind):
    rules, (value, move_value) = load_rules(OWARE), brute_force()
    capped = [game for game in records("oware.games") if game["end"] == "turn_cap"]
    for game in capped[:40]:
        position = rules.position(game["moves"][:195])
        thought = think(searcher(OWARE, kind), position, 10**6)
        assert thought.proven
        assert thought.value == value(position) == move_value(position, thought.move)


def test_owares_endgames_are_known_at_once_and_agree_with_plain_minimax():
    value, move_value = brute_force()
    results = []
    for record in records("oware.games"):
        position = load_rules(OWARE).position(record["moves"][:59])
        for ply, move in enumerate(record["moves"][59:-1], 60):
            position = position.play(move)
            seeds = sum(map(int, position.prompt()[0].split()))
            if seeds <= 8 and (seeds <= 3 or ply >= 188):
                thought = think(searcher(OWARE, "net"), position, 0)
                assert thought.proven
                assert thought.value == value(position) == move_value(position, thought.move)
                results.append(thought.value)
    assert min(map(results.count, (1, 0, -1))) > 20


@pytest.mark.parametrize("kind", ["net", "mcts"])
def test_two_moves_in_a_row_and_lists_cut_short(kind):
    game, (value, move_value) = heaps(), brute_force()
    outcomes = set()
    for *sizes, cut in itertools.product("0124", "034", "012", ("", "!")):
        position = load_rules(game).position(setup="".join(sizes) + cut)
        if position.over:
            continue
        thought = think(searcher(game, kind), position, 200_000)
        assert thought.proven or cut
        if thought.proven:
            assert thought.value == value(position) == move_value(position, thought.move)
        outcomes.add(thought.value if thought.proven else None)
    assert outcomes == {1, 0, -1, None}


def test_quick_wins_and_slow_losses():
    rules, seat = load_rules(CONNECT4), searcher(CONNECT4, "net")
    assert think(seat, rules.position("303038"), 1000).move == "3"
    # Seat 0 has an open three. Blocking one end loses later than anything else does.
    lost = think(seat, rules.position("33445"), 1000)
    assert (lost.proven, lost.value, lost.move in "26") == (True, -1, True)


@pytest.mark.parametrize("kind", ["net", "mcts"])
def test_the_tree_is_reused(kind):
    rules, seat = load_rules(CONNECT4), searcher(CONNECT4, kind)
    reused = 0
    for case in records("connect4.solved")[:30]:
        position = rules.position(case["moves"])
        first = think(seat, position, 100_000)
        if first.proven and first.value == 1 and first.evals > 1000:
            second = seat.think(position.play(first.move), Limit(evals=100_000))
            assert (second.proven, second.value, second.evals) == (True, -1, 0)
            reused += 1
    assert reused


@pytest.mark.parametrize("name", GAMES)
def test_mcts_beats_random(name):
    game = find_game(name)
    match = Match(game, MctsPlayer(game, game.mcts_c), RandomPlayer(game), Limit(evals=100))
    assert play_match(match, 20 if name == "paper_soccer" else 40, 1, on_threads(2)).score > 0.85


@pytest.mark.parametrize("kind", ["net", "mcts"])
def test_yavalaths_runs_of_threats_are_seen_at_once_and_really_win(kind):
    """A proof after one expansion is played out against every defence that delays the loss."""
    game, lengths = find_game("yavalath"), []

    def plies_to_win(position):
        thought = think(searcher(game, kind), position, 1)
        assert (thought.proven, thought.value) == (True, 1)
        if (position := position.play(thought.move)).over:
            return 1
        replies = [position.play(move) for move in position.legal_moves()]
        assert all(reply.result == 1 - 2 * reply.mover for reply in replies if reply.over)
        return 2 + max((plies_to_win(reply) for reply in replies if not reply.over), default=-1)

    for position in positions(game, 25):
        thought = think(searcher(game, kind), position, 0)
        if thought.proven and thought.value == 1:
            lengths.append(plies_to_win(position))
    assert len(lengths) > 50
    assert max(lengths) >= 7


@pytest.mark.parametrize("kind", ["net", "mcts"])
def test_paper_soccer_scores_when_it_can_and_loses_only_when_it_must(kind):
    game, goals, crowded = find_game("paper_soccer"), 0, 0
    chance, rules = random.Random(1), load_rules(game)
    huge = [reduce(Position.play, case["moves"], rules.position()) for case in monsters()]
    for position in [*huge, *(p for p in positions(game, 60) if chance.random() < 0.3)]:
        thought = think(searcher(game, kind), position, 1)
        after, field = position.play(thought.move), Pitch(position.moves)
        if field.can_score(11 if position.mover else -1):
            goals += 1
            assert after.result == 1 - 2 * position.mover
        elif after.over:
            assert all(position.play(move).over for move in position.legal_moves())
        elif len(legal := position.legal_moves(3000)) == 3000:
            crowded += 1
            assert not (thought.proven and thought.value < 0)
        elif Pitch(after.moves).can_score(11 if after.mover else -1) and len(legal) < 200:
            ends = (position.play(move) for move in legal)
            assert all(e.over or Pitch(e.moves).can_score(11 if e.mover else -1) for e in ends)
    assert min(goals, crowded) > 20


def test_a_full_tree_keeps_playing_well():
    """One megabyte holds a tenth of what each of these searches expands."""
    cramped, roomy = (find_player(CONNECT4, f"student:megabytes={size}") for size in (1, 128))
    rules, best = load_rules(CONNECT4), []
    for player in (cramped, roomy):
        seat, cases = player.seat(), records("connect4.solved")[:100]
        moves = (think(seat, rules.position(case["moves"]), 200_000).move for case in cases)
        best.append(sum(move in case["best"] for move, case in zip(moves, cases, strict=True)))
    assert best[0] >= best[1] - 3


@pytest.mark.parametrize(
    ("name", "encoder"), [("connect4", "threats"), ("paper_soccer", "degrees")]
)
def test_the_benchmarks_baselines_work_out_the_searchs_values(name, encoder):
    game = find_game(name)
    player = random_player(game, encoder, [16, 8] if name == "paper_soccer" else [16])
    network, first = player.network, load_rules(game).position()
    work = Expansions(network, player.tuning, stack(first.rules, [first]), 3000)
    assert work.evals == think(player.seat(), first, 3000).evals
    values = network.values(children := work.children(1))
    assert work.infer() == values.sum()
    plain = ScalarNet(network.inputs, network.hidden, network.layers).values(children)[:, 0]
    assert abs(plain - values / VALUE_SCALE).max() < 0.002


@pytest.mark.parametrize("blend", [0, 0.6, 1])
def test_a_new_node_blends_the_nets_value_with_its_best_moves(blend):
    player, rules = find_player(OWARE, f"student:book=0,blend={blend}"), load_rules(OWARE)

    def children(position):
        """Return each child with the net's value of it, for the mover here, best first."""
        found = [position.play(move) for move in position.legal_moves()]
        values = player.network.values(stack(rules, found)) / -VALUE_SCALE
        return sorted(zip(values, found, strict=True), key=lambda pair: -pair[0])

    for record in records("oware.games")[:20]:
        position = rules.position(record["moves"][:8])
        (own, child), *others = children(position)
        if own == others[0][0]:  # Either move may be expanded.
            continue
        blended = blend * own - (1 - blend) * children(child)[0][0]
        thought = think(player.seat(), position, len(others) + 2)  # The root, and one child.
        assert thought.value == pytest.approx(max(blended, others[0][0]), abs=0.002)
