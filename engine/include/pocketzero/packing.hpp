// A net's weights as text: an adaptive binary range coder, whose digits are the 38,820 characters
// U+3400..U+9FFF and U+AC00..U+D7A3. The packer in bindings/packer.cpp runs this same code.
#pragma once

#include <bit>
#include <cstdint>
#include <cstdlib>
#include <vector>

namespace pz {

inline constexpr int alphabet_size = 38820;
// The digits are the characters from first_low on, and after the gap those from first_high on.
inline constexpr int first_low = 0x3400;
inline constexpr int end_low = 0xA000;
inline constexpr int first_high = 0xAC00;
inline constexpr int high_offset = first_high - (end_low - first_low);
inline constexpr int last_high = alphabet_size - 1 + high_offset;
static_assert(last_high == 0xD7A3);

inline constexpr int context_bits = 18;  // Contexts are hashed to so many bits.
inline constexpr int later_layers_context = 63;

// It learns the odds of each bit from those seen before in the same context, so no table is stored.
struct Model {
  std::vector<uint32_t> counts = std::vector<uint32_t>(2 << context_bits);
  uint64_t range = 1;

  // Codes one number, in Elias's gamma code and then its sign. `coder` decides each bit, given the
  // part of the range that stands for 0. Only the packer knows `value` beforehand.
  int number(auto& coder, uint64_t context, int value) {
    auto bit = [&](bool known) {
      for (; range >> 32 == 0; range *= alphabet_size) coder.shift();
      context = (context ^ context >> 29 ^ 1) * 0x9e3779b97f4a7c15;
      uint32_t* seen = &counts[2 * (context >> (64 - context_bits))];
      const uint64_t zero = range / (2 * (seen[0] + seen[1] + 1)) * (2 * seen[0] + 1);
      const bool one = coder.bit(zero, known);
      range = one ? range - zero : zero;
      ++seen[one];
      context += one;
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
    if (change) last += change - (change > 0);
    const int unnamed = i < blocks * inputs ? i % inputs : 0;  // It stays, or is an empty slot.
    indices.push_back(change ? last : unnamed);
  }

  // A row is a step and its multiples. Their likely size follows from its row and its column.
  for (int row = 0, step = 0; row < rows; ++row) {
    step = next(1 + std::bit_width(1u * step));
    for (uint64_t i = 0, sum = 1, seen = 0; i < totals.size(); ++i) {
      seen += totals[i];
      const uint64_t likely = 8 * sum * totals[i] / seen;
      const int context = std::bit_width(likely * likely) * 8 + std::bit_width(i);
      const int multiple = step ? next(context * 64 + std::bit_width(1u * step) + 64) : 0;
      sum += std::abs(multiple);
      totals[i] += std::abs(multiple);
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
  for (int i = 0; i < others; ++i) net.push_back(next(later_layers_context));
  return net;
}

struct Reader {
  const char16_t* text;
  uint64_t rest;

  void shift() {
    rest = rest * alphabet_size + *text - (*text < first_high ? first_low : high_offset);
    ++text;
  }
  bool bit(uint64_t zero, bool) {
    const bool one = rest >= zero;
    if (one) rest -= zero;
    return one;
  }
};

inline std::vector<int> unpack(const char16_t* text) {
  Model model;
  Reader reader{text, 0};
  return expand([&](uint64_t context) { return model.number(reader, context, 0); });
}

}  // namespace pz
