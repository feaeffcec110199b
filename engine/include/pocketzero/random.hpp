#pragma once

#include <cstdint>

namespace pz {

// SplitMix64. Unlike <random>'s distributions, it gives the same numbers with every library.
class Random {
 public:
  constexpr explicit Random(uint64_t seed) : state_(seed) {}

  constexpr uint64_t next() {
    uint64_t bits = state_ += 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return bits ^ bits >> 31;
  }

  int below(int bound) { return (next() >> 32) * bound >> 32; }

  // Strictly between 0 and 1.
  double fraction() { return ((next() >> 12) + 0.5) * 0x1p-52; }

  auto pick(const auto& moves) { return moves.items[below(moves.count)]; }

 private:
  uint64_t state_;
};

}  // namespace pz
