// From bitboards to one number a cell, sixteen cells at a time. For input sets that give each cell
// a code.
#pragma once

#include <cstdint>

namespace pz {

using Shorts = int16_t __attribute__((vector_size(32)));

// Lane i is `weight` if bit i is set, and otherwise 0.
inline Shorts lanes(int16_t bits, int16_t weight) {
  const Shorts each{1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 1024, 2048, 4096, 8192, 16384, -32768};
  return ((each & bits) == each) & weight;
}

}  // namespace pz
