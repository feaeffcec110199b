// The C interface of two brains, FIRST and SECOND units on `Inputs`. See engine/brains.py.
#include "pocketzero/brains.hpp"

#include "player.hpp"
#include "records.hpp"

namespace pz::bound {

using Pair = Brains<Game, Inputs, FIRST, SECOND>;

struct Greedy {
  const Pair& brains;
  Game game;
  explicit Greedy(const Pair& pair) : brains(pair) {}
  void reset(const Game& position) { game = position; }
  void advance(const Game::Move& move) { game.play(move); }
  Thought<Game::Move> think(Budget) {
    const auto logits = brains.judge(game);
    const Game::Move move = Pair::best_move(game, logits);
    return {move, Pair::value(logits.of[game.action(move)]), false, 1};
  }
};

EXPORT Pair* pz_brains_load(const int16_t* numbers) {
  Pair* brains = new Pair();
  brains->load([&] { return *numbers++; });
  return brains;
}

EXPORT void pz_brains_free(Pair* brains) { delete brains; }

EXPORT Player* pz_brains_player(const Pair* brains) {
  return guarded([&] { return new PlayerOf<Greedy>(*brains); });
}

// In the order of the legal moves.
EXPORT void pz_move_logits(const Pair* brains, const char* state, int32_t* found) {
  guarded([&] {
    const Game game = load_game(state);
    const auto logits = brains->judge(game);
    for (const auto& move : game.moves()) *found++ = logits.of[game.action(move)];
  });
}

// Each position's logits, with no averaging over symmetries.
EXPORT void pz_glance(const Pair* brains, const char* states, int64_t count, int32_t* logits) {
  guarded([&] {
    for (int64_t i = 0; i < count; ++i)
      std::copy_n(brains->glance(load_game(states, i)).of, Pair::actions,
                  logits + i * Pair::actions);
  });
}

// For each position's image: its mover, and each action's target, or NaN if it is illegal.
EXPORT void pz_targets(const Pair* brains, const char* states, const uint8_t* images, int64_t count,
                       float discount, int8_t* movers, float* targets) {
  guarded([&] {
    std::fill(targets, targets + count * Pair::actions, NAN);
    for (int64_t i = 0; i < count; ++i, targets += Pair::actions) {
      heartbeat();
      const Game game = image(load_game(states, i), images[i]);
      movers[i] = game.mover();
      for (const auto& move : game.moves())
        targets[game.action(move)] = brains->target(game, move, discount);
    }
  });
}

EXPORT void pz_brains_play(const Pair* brains, const SelfPlayStyle* style, uint64_t seed,
                           int64_t positions, double seconds, Emit emit) {
  const Records records = guarded([&] {
    Random random(seed);
    return record_games(positions, seconds,
                        [&](Records& kept) { brains->play_game(*style, random, kept); });
  });
  emit_columns(records, emit);
}

}  // namespace pz::bound
