// The C interface of a game's rules, protocol and baseline players. See engine/rules/positions.py.
#include "player.hpp"
#include "pocketzero/mcts.hpp"
#include "pocketzero/solver.hpp"

namespace pz::bound {

namespace {

struct RandomMover {
  Random random;
  Game game;
  explicit RandomMover(uint64_t seed) : random(seed) {}
  void reset(const Game& position) { game = position; }
  void advance(const Game::Move& move) { game.play(move); }
  Thought<Game::Move> think(Budget) { return {random.pick(game.moves()), 0, false, 0}; }
};

void count_leaves(const Game& game, int depth, int64_t* leaves) {
  heartbeat();
  each_move(game, [&](const Game::Move& move) {
    ++*leaves;
    if (depth > 1) count_leaves(after(game, move), depth - 1, leaves + 1);
    return true;
  });
}

// A move's usual text. One that was written another way, and not just in another case, stays so.
std::string spelling(const Game& game, const Game::Move& move, const std::string& given) {
  return alike(game.text(move), given) ? game.text(move) : given;
}

template <class G>
std::string read_setup([[maybe_unused]] const Lines& prompt) {
  if constexpr (requires { G::read_setup(prompt); })
    return G::read_setup(prompt);
  else
    return "";
}

auto if_whole(const Lines& lines, auto read) -> std::optional<decltype(read(lines))> {
  try {
    if (!lines.empty() && Game::prompt_complete(lines)) return read(lines);
  } catch (...) {
  }
  return {};
}

template <class G>
std::string separator() {
  if constexpr (requires { G::separator; })
    return G::separator;
  else
    return "";
}

Lines next_steps([[maybe_unused]] const auto& game, [[maybe_unused]] const std::string& begun) {
  if constexpr (requires { game.next_steps(begun); })
    if (!game.over()) return game.next_steps(begun);
  return {};
}

template <class G>
constexpr bool solvable = requires(G game) { game.key(); };

template <class G>
int exact_result([[maybe_unused]] const G& game) {
  if constexpr (solvable<G>)
    return solve(game, 0);
  else
    return 0;
}

template <class G>
Player* perfect_player([[maybe_unused]] uint64_t seed) {
  if constexpr (solvable<G>)
    return new PlayerOf<Perfect<G>>(seed);
  else
    return nullptr;
}

template <class G>
int actions([[maybe_unused]] int seat) {
  if constexpr (requires { G::actions; })
    return G::actions[seat];
  else
    return 0;
}

}  // namespace

EXPORT int pz_state_size() { return sizeof(Game); }

EXPORT const char* pz_deal(uint64_t seed) {
  return guarded([&] {
    Random random(seed);
    return hand_over(deal<Game>(random));
  });
}

EXPORT bool pz_start(const char* setup, char* state) {
  return guarded([&] {
    const auto game = start<Game>(setup);
    if (game) store_game(*game, state);
    return game.has_value();
  });
}

// The seat to move, plus 2 after the end, plus 4 part way through a turn.
EXPORT int pz_turn(const char* state) {
  return guarded([&] {
    const Game game = load_game(state);
    return (game.mover() & 1) + 2 * game.over() + 4 * mid_turn(game);
  });
}

EXPORT int pz_result(const char* state) {
  return guarded([&] { return load_game(state).result(); });
}

EXPORT const char* pz_moves(const char* state, int64_t most) {
  return guarded([&] {
    const Game game = load_game(state);
    std::string texts;
    each_move(game, [&](const Game::Move& move) {
      texts += game.text(move) + '\n';
      return --most > 0;
    });
    return hand_over(texts);
  });
}

// Returns the move's spelling, or null if it is not legal.
EXPORT const char* pz_play(const char* state, const char* text, char* next) {
  return guarded([&]() -> const char* {
    const Game game = load_game(state);
    const auto move = parse_move(game, text);
    if (!move) return nullptr;
    store_game(after(game, *move), next);
    return hand_over(spelling(game, *move, text));
  });
}

EXPORT void pz_perft(const char* state, int depth, int64_t* leaves) {
  guarded([&] { count_leaves(load_game(state), depth, leaves); });
}

EXPORT const char* pz_intro(int seat) {
  return guarded([&] { return hand_over_lines(Game::intro(seat)); });
}

EXPORT const char* pz_separator() { return hand_over(separator<Game>()); }

EXPORT double pz_later_steps() { return HasSteps<Game> ? later_steps : 0; }

EXPORT const char* pz_prompt(const char* state, const char* last) {
  return guarded([&] { return hand_over_lines(load_game(state).prompt(last)); });
}

EXPORT const char* pz_picture(const char* state, const char* last) {
  return guarded([&] { return hand_over_lines(picture(load_game(state), last)); });
}

EXPORT const char* pz_next_steps(const char* state, const char* begun) {
  return guarded([&] { return hand_over_lines(next_steps(load_game(state), begun)); });
}

// These two get lines from a file. The game only sees them if they make a whole prompt.

EXPORT const char* pz_normalise(const char* prompt) {
  return guarded([&] {
    const Lines lines = split(prompt);
    return hand_over_lines(if_whole(lines, normalised<Game>).value_or(lines));
  });
}

EXPORT const char* pz_read_setup(const char* prompt) {
  return guarded([&] { return hand_over(if_whole(split(prompt), read_setup<Game>).value_or("")); });
}

// The moves in a bot's line of output. There are none if it is no legal turn.
EXPORT const char* pz_read_reply(const char* state, const char* reply) {
  return guarded([&] {
    Game game = load_game(state);
    const std::string line = read_reply<Game>(reply);
    const auto steps = parse_line(game, line);
    Lines texts;
    for (const auto& move : steps) {
      texts.push_back(steps.size() > 1 ? game.text(move) : spelling(game, move, line));
      game.play(move);
    }
    return hand_over_lines(texts);
  });
}

// Replays games from Arrow's layout, and stores the position and the mover before each ply.
// Returns the index of the first game that breaks the rules, or the number of games.
EXPORT int pz_replay(int games, const int32_t* setup_offsets, const char* setups,
                     const int32_t* game_offsets, const int32_t* move_offsets, const char* moves,
                     char* states, int8_t* movers) {
  return guarded([&] {
    for (int i = 0; i < games; ++i) {
      heartbeat();
      auto game = start<Game>({setups + setup_offsets[i], setups + setup_offsets[i + 1]});
      if (!game) return i;
      for (int ply = game_offsets[i]; ply < game_offsets[i + 1]; ++ply) {
        const auto move =
            parse_move(*game, {moves + move_offsets[ply], moves + move_offsets[ply + 1]});
        if (!move) return i;
        store_game(*game, states, ply);
        movers[ply] = game->mover();
        game->play(*move);
      }
    }
    return games;
  });
}

// The outputs of a seat's Q-net, or 0 in a game that does not number its moves.
EXPORT int pz_actions(int seat) { return actions<Game>(seat); }

EXPORT bool pz_solvable() { return solvable<Game>; }

EXPORT int pz_exact_result(const char* state) {
  return guarded([&] { return exact_result(load_game(state)); });
}

EXPORT Player* pz_perfect_player(uint64_t seed) {
  return guarded([&] { return perfect_player<Game>(seed); });
}

EXPORT Player* pz_random_player(uint64_t seed) {
  return guarded([&] { return new PlayerOf<RandomMover>(seed); });
}

EXPORT Player* pz_mcts_player(float exploration, uint64_t seed) {
  return guarded([&] { return new PlayerOf<Mcts<Game>>(exploration, seed); });
}

}  // namespace pz::bound
