// Fills the rows of an input set's patterns from a small net, the generator. docs/patterns.md has
// the formula, and engine/nets/layers.py lists the numbers that it reads.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <vector>

#include "pocketzero/scales.hpp"

namespace pz {

// Stands for the function that parts_of() is given, where the engine asks if there is such a
// member.
inline void ignore_part(int) {}

// Fills the row of each input. `rows` has room for them, and `next` gives one number.
template <class Inputs, int Width>
void generate_rows(auto& next, auto* rows) {
  constexpr int tables = Inputs::tables, parts = Inputs::parts, units = generator_units;
  constexpr int bound = std::min(largest_weight, largest_sum / Inputs::max_active);
  auto read = [&](int count) {
    std::vector<int16_t> numbers(count);
    for (int16_t& number : numbers) number = next();
    return numbers;
  };
  const auto part_rows = read(tables * parts * Width);
  std::vector<int16_t> outputs(tables * Width * units);  // With each column's weights together.
  for (int table = 0; table < tables; ++table)
    for (int unit = 0; unit < units; ++unit)
      for (int i = 0; i < Width; ++i) outputs[(table * Width + i) * units + unit] = next();
  for (int input = tables * Inputs::states; input < Inputs::size; ++input)
    std::memcpy(&rows[input], read(Width).data(), 2 * Width);
  // Each block of columns sees a table's parts in one of a few orders, by its symmetry.
  const int blocks = next(), order_count = next(), columns = Width / blocks;
  const auto choices = read(tables * blocks), orders = read(order_count * parts);
  const auto weights = read(parts * units);

  std::vector<int16_t> hidden(order_count * units);
  std::vector<int> present;
  for (int state = 0; state < Inputs::states; ++state) {
    present.clear();
    Inputs::parts_of(state, [&](int part) { present.push_back(part); });
    for (int order = 0; order < order_count; ++order) {
      int sums[units] = {};
      for (int part : present)
        for (int unit = 0; unit < units; ++unit)
          sums[unit] += weights[orders[order * parts + part] * units + unit];
      for (int unit = 0; unit < units; ++unit)
        hidden[order * units + unit] = std::clamp(sums[unit], 0, largest_weight);
    }
    for (int table = 0; table < tables && !present.empty(); ++table) {
      int sums[Width];
      for (int block = 0; block < blocks; ++block) {
        const int16_t* seen = &hidden[choices[table * blocks + block] * units];
        for (int i = block * columns; i < (block + 1) * columns; ++i) {
          const int16_t* output = &outputs[(table * Width + i) * units];
          int sum = generator_rounding;
#pragma GCC unroll 1
          for (int unit = 0; unit < units; ++unit) sum += seen[unit] * output[unit];
          sums[i] = sum >> generator_shift;
        }
      }
      for (int part : present)
        for (int i = 0; i < Width; ++i) sums[i] += part_rows[(table * parts + part) * Width + i];
      int16_t row[Width];
      for (int i = 0; i < Width; ++i) row[i] = std::min(std::max(sums[i], -bound), bound);
      std::memcpy(&rows[table * Inputs::states + state], row, sizeof row);
    }
  }
}

}  // namespace pz
