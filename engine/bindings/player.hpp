// The C interface of a player, the same in every library that can make one.
#pragma once

#include "common.hpp"
#include "pocketzero/budget.hpp"

namespace pz::bound {

struct Player {
  Game game;
  virtual ~Player() = default;
  virtual void reset() = 0;
  virtual void advance(const Game::Move& move) = 0;
  virtual Thought<Game::Move> think(Budget budget) = 0;
};

template <class Searcher>
struct PlayerOf final : Player {
  Searcher searcher;
  explicit PlayerOf(const auto&... settings) : searcher(settings...) {}
  void reset() override { searcher.reset(game); }
  void advance(const Game::Move& move) override { searcher.advance(move); }
  Thought<Game::Move> think(Budget budget) override { return searcher.think(budget); }
};

struct Report {
  int64_t evals;
  float value;
  bool proven;
};

EXPORT void pz_player_free(Player* player) { delete player; }

EXPORT void pz_player_reset(Player* player, const char* state) {
  player->game = load_game(state);
  player->reset();
}

EXPORT bool pz_player_advance(Player* player, const char* text) {
  const auto move = parse_move(player->game, text);
  if (!move) return false;
  player->game.play(*move);
  player->advance(*move);
  return true;
}

// Null when the game is over.
EXPORT const char* pz_player_think(Player* player, int64_t evals, double seconds, Report* report) {
  if (player->game.over()) return nullptr;
  const auto thought = player->think({evals, now() + seconds});
  *report = {thought.evals, thought.value, thought.proven};
  return hand_over(player->game.text(thought.move));
}

}  // namespace pz::bound
