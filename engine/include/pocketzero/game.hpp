// What a game's header builds on. docs/game-interface.md lists the members that a game must have.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "pocketzero/random.hpp"

namespace pz {

using Lines = std::vector<std::string>;

template <class Move, int Capacity>
struct MoveList {
  static constexpr int capacity = Capacity;
  Move items[Capacity];
  int count;
  bool cut_short;  // More legal moves exist, so losing with all of these proves nothing.
  int wins_in;     // If not 0, the only move wins by force, within this many plies.

  // Written out, because g++ without -O never inlines a constructor that it generated itself.
  MoveList() : count(0), cut_short(false), wins_in(0) {}
  void add(const Move& move) {
#ifdef POCKETZERO_CHECK
    if (count == Capacity) throw "A position has more moves than the capacity of Game::Moves.";
#endif
    items[count++] = move;
  }
  const Move* begin() const { return items; }
  const Move* end() const { return items + count; }
};

#ifndef POCKETZERO_BOT
// What an input stands for, as the play page shows it.
struct Meaning {
  std::string text;
  Lines places = {};      // As the game's board script names them. Several are drawn as a line.
  std::string mark = {};  // A few letters to write on its one place.
};
#endif

template <class Game>
Game after(Game game, const typename Game::Move& move) {
  game.play(move);
  return game;
}

// The result of a finished game as `seat` sees it: 1, 0 or -1.
int result_for(const auto& game, int seat) { return seat ? -game.result() : game.result(); }

// The moves worth searching. A game may leave out moves that are provably no better than the rest.
auto candidates(const auto& game) {
  if constexpr (requires { game.candidates(); })
    return game.candidates();
  else
    return game.moves();
}

}  // namespace pz
