// The C interface of two Q-nets, FIRST and SECOND units on `Inputs`. See engine/qnets.py.
#include "pocketzero/qnets.hpp"

#include "player.hpp"
#include "records.hpp"

namespace pz::bound {

using Pair = QNets<Game, Inputs, FIRST, SECOND>;

struct Greedy {
  const Pair& nets;
  Game game;
  explicit Greedy(const Pair& pair) : nets(pair) {}
  void reset(const Game& position) { game = position; }
  void advance(const Game::Move& move) { game.play(move); }
  Thought<Game::Move> think(Budget) {
    const auto logits = nets.symmetric_logits(game);
    const Game::Move move = Pair::best_move(game, logits);
    return {move, Pair::value(logits.of[game.action(move)]), false, 1};
  }
};

EXPORT Pair* pz_qnets_load(const int16_t* numbers) {
  Pair* nets = new Pair();
  nets->load([&] { return *numbers++; });
  return nets;
}

EXPORT void pz_qnets_free(Pair* nets) { delete nets; }

EXPORT Player* pz_qnets_player(const Pair* nets) {
  return guarded([&] { return new PlayerOf<Greedy>(*nets); });
}

// In the order of the legal moves.
EXPORT void pz_move_logits(const Pair* nets, const char* state, int32_t* found) {
  guarded([&] {
    const Game game = load_game(state);
    const auto logits = nets->symmetric_logits(game);
    for (const auto& move : game.moves()) *found++ = logits.of[game.action(move)];
  });
}

// Each position's logits, with no averaging over symmetries.
EXPORT void pz_logits(const Pair* nets, const char* states, int64_t count, int32_t* logits) {
  guarded([&] {
    for (int64_t i = 0; i < count; ++i)
      std::copy_n(nets->logits_of(load_game(states, i)).of, Pair::actions,
                  logits + i * Pair::actions);
  });
}

// For each position's image: its mover, and each action's target, or NaN if it is illegal.
EXPORT void pz_targets(const Pair* nets, const char* states, const uint8_t* images, int64_t count,
                       float discount, int8_t* movers, float* targets) {
  guarded([&] {
    std::fill(targets, targets + count * Pair::actions, NAN);
    for (int64_t i = 0; i < count; ++i, targets += Pair::actions) {
      heartbeat();
      const Game game = image(load_game(states, i), images[i]);
      movers[i] = game.mover();
      for (const auto& move : game.moves())
        targets[game.action(move)] = nets->target(game, move, discount);
    }
  });
}

EXPORT void pz_qnets_play(const Pair* nets, const SelfPlayStyle* style, uint64_t seed,
                          int64_t positions, double seconds, Emit emit) {
  const Records records = guarded([&] {
    Random random(seed);
    return record_games(positions, seconds,
                        [&](Records& kept) { nets->play_game(*style, random, kept); });
  });
  emit_columns(records, emit);
}

}  // namespace pz::bound
