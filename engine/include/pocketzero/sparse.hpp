// Unpacks a net whose input set is too large to list. Only some inputs have rows of their own, and
// each input adds the rows of its factors. See engine/nets/sparse.py.
#pragma once

#include <algorithm>

#include "pocketzero/packing.hpp"

namespace pz {

// A list that comes in groups. Each number is given as its change since the group before.
std::vector<int> read_groups(auto next) {
  std::vector<int> numbers(next(0));
  const int group = next(0);
  for (int i = 0, lead = 0; i < int(numbers.size()); ++i) {
    const uint64_t place = i % group, context = place ? std::min(std::abs(lead), 31) : 0;
    const int change = next((2ULL << 32) + place * 32 + context);
    if (!place) lead = change;
    numbers[i] = change + (i < group ? 0 : numbers[i - group]);
  }
  return numbers;
}

// The numbers that Net::load takes.
template <class Inputs, int Width>
std::vector<int16_t> unpack_sparse(const char16_t* text) {
  Model model;
  Reader reader{text, 0};
  auto next = [&](uint64_t context) { return model.number(reader, context, 0); };
  const std::vector<int> kept = read_groups(next), labels = read_groups(next), rows = expand(next);
  const auto later = rows.begin() + (kept.size() + labels.size()) * Width;
  std::vector<int16_t> net(Inputs::size * Width + (rows.end() - later));
  std::copy(later, rows.end(), net.begin() + Inputs::size * Width);
  auto add_row = [&](int input, size_t row) {
    for (int i = 0; i < Width; ++i) net[input * Width + i] += rows[row * Width + i];
  };
  for (size_t row = 0; row < kept.size(); ++row) add_row(kept[row], row);
  for (int input = 0; input < Inputs::size && !labels.empty(); ++input) {
    [[maybe_unused]] auto add_factor = [&](int label) {
      const auto found = std::lower_bound(labels.begin(), labels.end(), label);
      if (found != labels.end()) add_row(input, kept.size() + (found - labels.begin()));
    };
    if constexpr (requires { Inputs::factors(input, add_factor); })
      Inputs::factors(input, add_factor);
  }
  return net;
}

}  // namespace pz
