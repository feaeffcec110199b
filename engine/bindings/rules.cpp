// The C interface of a game's rules, protocol and baseline players. See engine/rules.py.
#include "player.hpp"
#include "pocketzero/mcts.hpp"

namespace {

struct RandomMover {
  pz::Random random;
  Game game;
  explicit RandomMover(uint64_t seed) : random(seed) {}
  void reset(const Game& position) { game = position; }
  void advance(const Game::Move& move) { game.play(move); }
  pz::Thought<Game::Move> think(pz::Budget) { return {random.pick(game.moves()), 0, false, 0}; }
};

const char* hand_over_lines(const pz::Lines& lines) {
  std::string text;
  for (const std::string& line : lines) text += line + '\n';
  return hand_over(text);
}

void count_leaves(const Game& game, int depth, int64_t* leaves) {
  if (game.over()) return;
  const auto moves = game.moves();
  *leaves += moves.count;
  if (depth > 1)
    for (const auto& move : moves) count_leaves(pz::after(game, move), depth - 1, leaves + 1);
}

template <class G>
std::string read_reply(const std::string& line) {
  if constexpr (requires { G::read_reply(line); })
    return G::read_reply(line);
  else
    return line;
}

}  // namespace

EXPORT int pz_state_size() { return sizeof(Game); }

EXPORT const char* pz_deal(uint64_t seed) {
  pz::Random random(seed);
  return hand_over(pz::deal<Game>(random));
}

EXPORT bool pz_start(const char* setup, char* state) {
  const auto game = pz::start<Game>(setup);
  if (game) store_game(*game, state);
  return game.has_value();
}

// The seat to move, plus 2 after the end.
EXPORT int pz_turn(const char* state) {
  const Game game = load_game(state);
  return game.mover() + 2 * game.over();
}

EXPORT int pz_result(const char* state) { return load_game(state).result(); }

EXPORT const char* pz_moves(const char* state) {
  const Game game = load_game(state);
  pz::Lines texts;
  if (!game.over())
    for (const auto& move : game.moves()) texts.push_back(game.text(move));
  return hand_over_lines(texts);
}

// Returns the move's usual spelling, or null if it is not legal.
EXPORT const char* pz_play(const char* state, const char* text, char* next) {
  const Game game = load_game(state);
  const auto move = pz::parse_move(game, text);
  if (!move) return nullptr;
  store_game(pz::after(game, *move), next);
  return hand_over(game.text(*move));
}

EXPORT void pz_perft(const char* state, int depth, int64_t* leaves) {
  count_leaves(load_game(state), depth, leaves);
}

EXPORT const char* pz_intro(int seat) { return hand_over_lines(Game::intro(seat)); }

// The referee's input after `last` is played in `state`, or in `state` itself if `last` is null.
EXPORT const char* pz_prompt(const char* state, const char* last) {
  const Game game = load_game(state);
  if (!last) return hand_over_lines(game.prompt(nullptr));
  const auto move = *pz::parse_move(game, last);
  return hand_over_lines(pz::after(game, move).prompt(&move));
}

EXPORT const char* pz_read_reply(const char* line) { return hand_over(read_reply<Game>(line)); }

// Replays games from Arrow's layout, and stores the position and the mover before each ply.
// Returns the index of the first game that breaks the rules, or the number of games.
EXPORT int pz_replay(int games, const int32_t* setup_offsets, const char* setups,
                     const int32_t* game_offsets, const int32_t* move_offsets, const char* moves,
                     char* states, int8_t* movers) {
  for (int i = 0; i < games; ++i) {
    auto game = pz::start<Game>({setups + setup_offsets[i], setups + setup_offsets[i + 1]});
    if (!game) return i;
    for (int ply = game_offsets[i]; ply < game_offsets[i + 1]; ++ply) {
      const auto move =
          pz::parse_move(*game, {moves + move_offsets[ply], moves + move_offsets[ply + 1]});
      if (!move) return i;
      store_game(*game, states, ply);
      movers[ply] = game->mover();
      game->play(*move);
    }
  }
  return games;
}

// Replaces each position by the one after a random move that a search would try, unless that
// move ends the game.
EXPORT void pz_wander(char* states, int64_t count, uint64_t seed) {
  pz::Random random(seed);
  for (int64_t i = 0; i < count; ++i) {
    Game game = load_game(states, i);
    game.play(random.pick(pz::candidates(game)));
    if (!game.over()) store_game(game, states, i);
  }
}

EXPORT Player* pz_random_player(uint64_t seed) { return new PlayerOf<RandomMover>(seed); }

EXPORT Player* pz_mcts_player(float exploration, uint64_t seed) {
  return new PlayerOf<pz::Mcts<Game>>(exploration, seed);
}
