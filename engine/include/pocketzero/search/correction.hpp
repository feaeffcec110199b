// Corrects the net's values by what the search has seen of its errors.
//
// A net that misjudges a move in one position tends to misjudge it all over the same tree. So moves
// are grouped by a pattern, and each new one gets part of the mean error of its pattern. KataGo
// calls this subtree value bias, and chess engines correction history.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "pocketzero/scales.hpp"

namespace pz::tree {

inline constexpr int pattern_bits = 14;  // Patterns are hashed to so many bits.
inline constexpr int pattern_shift = 64 - pattern_bits;
inline constexpr int pattern_count = 1 << pattern_bits;
inline constexpr int least_telling_visits = 3;  // A move with fewer says little about the error.
inline constexpr int doubt = 4;  // The weight of an error of 0 that each pattern starts with.
inline constexpr int largest_correction = 8000;
static_assert(2 * largest_correction < value_one, "a corrected value must stay short of a result");

// What an edge keeps, so that the net's error on it can be learned.
struct Guess {
  int16_t value;  // The net's own.
  uint16_t pattern;

  static Guess of(int value, uint64_t pattern, int mover) {
    return {int16_t(value), uint16_t((2 * pattern + mover) * 0x9e3779b97f4a7c15 >> pattern_shift)};
  }
};

struct Corrections {
  float errors[pattern_count], weights[pattern_count];  // Sums. The errors are weighted.
  int16_t corrections[pattern_count];

  // The nearer a value is to a result, the less it is moved.
  int corrected(Guess guess) const {
    const int room = value_one - guess.value * guess.value / value_one;
    return guess.value + corrections[guess.pattern] * room / value_one;
  }

  // `found` is the move's value after `steps` more steps, and `share` how much of an error counts.
  void learn(Guess guess, float found, int steps, float share) {
    const float weight = std::sqrt(float(steps));
    const float error = errors[guess.pattern] += weight * (value_one * found - guess.value);
    const float total = weights[guess.pattern] += weight;
    corrections[guess.pattern] =
        std::clamp<float>(share * error / (total + doubt), -largest_correction, largest_correction);
  }

  // Halves the weight of all that is known, since the game has moved on.
  void fade() {
    for (int i = 0; i < pattern_count; ++i) {
      errors[i] /= 2;
      weights[i] /= 2;
    }
  }
};

}  // namespace pz::tree
