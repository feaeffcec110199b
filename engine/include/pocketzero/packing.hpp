// A net's weights as text: an adaptive binary range coder, whose digits are the 38,820 characters
// U+3400..U+9FFF and U+AC00..U+D7A3. The packer in bindings/packer.cpp runs this same code.
#pragma once

#include <bit>
#include <cstdint>
#include <cstdlib>
#include <vector>

namespace pz {

// It learns the odds of each bit from those seen before in the same context, so no table is stored.
struct Model {
  std::vector<uint32_t> counts = std::vector<uint32_t>(2 << 18);
  uint64_t range = 1;

  // One number, in Elias's gamma code and then its sign. `coder` decides each bit, given the part
  // of the range that stands for 0. Only the packer knows `value` beforehand.
  int number(auto& coder, uint64_t context, int value) {
    auto bit = [&](bool known) {
      for (; range >> 32 == 0; range *= 38820) coder.shift();
      context = (context ^ context >> 29 ^ 1) * 0x9e3779b97f4a7c15;
      uint32_t* seen = &counts[context >> 46 << 1];
      const uint64_t zero = range / (2 * (seen[0] + seen[1] + 1)) * (2 * seen[0] + 1);
      const bool one = coder.bit(zero, known);
      range = one ? range - zero : zero;
      ++seen[one], context += one;
      return one;
    };
    int size = std::abs(value) + 1, length = 0, read = 1;
    while (bit(size >> length > 1)) ++length;
    while (length--) read += read + bit(size >> length & 1);
    return read > 1 && bit(value < 0) ? 1 - read : read - 1;
  }
};

// The numbers that Net::load takes, from those that export/packing.py lists.
// `next` gives one of those, and is told its context.
std::vector<int> expand(auto next) {
  const int inputs = next(0), blocks = next(0), columns = next(0), slots = next(0);
  const int rows = next(0), others = next(0);

  // Lists of indices repeat their differences, so the last few of those are the context.
  std::vector<int> indices, stored, totals(columns, 8), net(inputs * blocks * columns);
  uint32_t recent = 0;
  for (int i = 0, last = 0; i < (blocks + slots) * inputs; ++i) {
    const int change = next(recent + (1ULL << 32));
    recent = recent << 8 ^ change;
    indices.push_back(change                ? last += change - (change > 0)
                      : i < blocks * inputs ? i % inputs
                                            : 0);
  }

  // A row is a step and its multiples. Their likely size follows from its row and its column.
  for (int row = 0, step = 0; row < rows; ++row) {
    step = next(1 + std::bit_width(1u * step));
    for (uint64_t i = 0, sum = 1, seen = 0; i < totals.size(); ++i) {
      const uint64_t likely = 8 * sum * totals[i] / (seen += totals[i]);
      const int context = std::bit_width(likely * likely) * 8 + std::bit_width(i);
      const int multiple = step ? next(context * 64 + std::bit_width(1u * step) + 64) : 0;
      sum += std::abs(multiple), totals[i] += std::abs(multiple);
      stored.push_back(multiple * step);
    }
  }

  for (int input = 0; input < inputs; ++input)
    for (int i = 0; i < columns; ++i) {
      int weight = stored[input * columns + i];
      for (int slot = blocks; slot < blocks + slots; ++slot)
        if (const int factor = indices[slot * inputs + input])
          weight += stored[(inputs + factor - 1) * columns + i];
      for (int block = 0; block < blocks; ++block)
        net[(indices[block * inputs + input] * blocks + block) * columns + i] = weight;
    }
  for (int i = 0; i < others; ++i) net.push_back(next(63));
  return net;
}

struct Reader {
  const char16_t* text;
  uint64_t rest;

  void shift() { rest = rest * 38820 + *text - (*text < 0xAC00 ? 0x3400 : 0x4000), ++text; }
  bool bit(uint64_t zero, bool) { return rest >= zero && (rest -= zero, true); }
};

inline std::vector<int> unpack(const char16_t* text) {
  Model model;
  Reader reader{text, 0};
  return expand([&](uint64_t context) { return model.number(reader, context, 0); });
}

}  // namespace pz
