// Exact play, for a small game that gives each position a key(). It measures, and never teaches.
#pragma once

#include <atomic>

#include "pocketzero/budget.hpp"
#include "pocketzero/game.hpp"
#include "pocketzero/watch.hpp"

namespace pz {

// The result under perfect play, for `seat`.
template <class Game>
int solve(const Game& game, int seat) {
  if (game.over()) return result_for(game, seat);
  if (seat != game.mover()) return -solve(game, !seat);
  // An entry is a whole key and its value in one word, so all threads can share the table.
  static std::vector<std::atomic<uint64_t>> table(1 << 23);
  const uint64_t key = game.key();
  auto& slot = table[Random(key).next() % table.size()];
  if (const uint64_t entry = slot.load(std::memory_order_relaxed); entry && entry >> 2 == key)
    return int(entry & 3) - 2;
  heartbeat();
  const auto moves = candidates(game);
  int best = moves.wins_in ? 1 : -1;
  for (int i = 0; i < moves.count && best < 1; ++i)
    best = std::max(best, solve(after(game, moves.items[i]), seat));
  slot.store(key << 2 | (best + 2), std::memory_order_relaxed);
  return best;
}

// Keeps the exact result. In a lost position it leaves the fewest winning replies. Ties are random.
template <class Game>
class Perfect {
 public:
  using Move = typename Game::Move;

  explicit Perfect(uint64_t seed) : random_(seed) {}
  void reset(const Game& game) { game_ = game; }
  void advance(const Move& move) { game_.play(move); }

  Thought<Move> think(Budget) {
    const int seat = game_.mover(), value = solve(game_, seat);
    auto moves = game_.moves();
    Move best{};
    for (int fewest = INT32_MAX; moves.count && fewest;) {
      Move& move = moves.items[random_.below(moves.count)];
      const Game next = after(game_, move);
      if (solve(next, seat) == value) {
        const int replies = value < 0 ? winning_replies(next, !seat, fewest) : 0;
        if (replies < fewest) {
          fewest = replies;
          best = move;
        }
      }
      move = moves.items[--moves.count];
    }
    return {best, float(value), true, 0};
  }

 private:
  // It stops counting at `enough`. A game that is lost already counts as worse than any other.
  static int winning_replies(const Game& game, int seat, int enough) {
    if (game.over()) return Game::Moves::capacity + 1;
    int count = 0;
    for (const Move& move : game.moves())
      if (count < enough) count += solve(after(game, move), seat) > 0;
    return count;
  }

  Random random_;
  Game game_;
};

}  // namespace pz
