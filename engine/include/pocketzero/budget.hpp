// What a player may spend on a move, and what it reports back.
#pragma once

#include <chrono>
#include <cstdint>

namespace pz {

inline double now() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

// A search stops at whichever comes first.
struct Budget {
  int64_t evals;    // Positions looked at, or playouts.
  double deadline;  // On the clock of now().
};

template <class Move>
struct Thought {
  Move move;
  float value;  // For the mover. Exactly 1, 0 or -1 when proven.
  bool proven;
  int64_t evals;
};

}  // namespace pz
