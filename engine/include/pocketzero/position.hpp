// A position together with the net's sums, for a user's own search. `export --net-only` writes it
// out, and docs/own-search.md describes it.
#pragma once

#include <type_traits>

#include "pocketzero/intact.hpp"
#include "pocketzero/net.hpp"
#include "pocketzero/notation.hpp"

namespace pz {

template <class Game, class Net, const Net& net>
class Position {
 public:
  using Move = typename Game::Move;

  explicit Position(const Game& game = Game()) : game_(game) {
    if (!game.over()) sum_anew();
  }

  const Game& game() const { return game_; }

  // Returns the position after a legal move. It adds only the rows of the inputs that change.
  Position after(const Move& move) const {
    Position next = *this;
    next.game_.play(move);
    if (next.game_.over()) return next;
    if constexpr (Net::incremental) {
      uint32_t pattern = 0;
      next.sums_ = net.update(sums_, Net::prepare(game_), move, next.game_, pattern);
    } else {
      next.sum_anew();
    }
    return next;
  }

  // Returns the value for the mover, between -1 and 1. Only a finished game can reach those.
  float value() const {
    if (game_.over()) return result_for(game_, game_.mover());
    return net.value(sums_, game_) / float(value_one);
  }

 private:
  void sum_anew() {
    if constexpr (Net::incremental)
      sums_ = net.sum(game_);
    else
      sums_ = net.sum_from(recent_[game_.mover()], game_);
  }

  Game game_;
  typename Net::Sums sums_{};
  // Each seat's last position on the way here, for an input set that has no update().
  std::conditional_t<Net::incremental, bool, typename Net::Recent[2]> recent_{};
};

}  // namespace pz
