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

// In a turn of several steps, each step leaves this share of the remaining time to the later ones.
// The first step's search looks at those too, so it gets most of the time.
inline constexpr double later_steps = 0.3;

template <class Move>
struct Thought {
  Move move;
  float value;  // For the mover. Exactly 1, 0 or -1 when proven.
  bool proven;
  int64_t evals;
};

}  // namespace pz
