// The writing side of the range coder in pocketzero/packing.hpp.
#pragma once

#include <algorithm>

#include "pocketzero/packing.hpp"

namespace pz::bound {

// The digits of the low end of the coder's range.
struct Writer {
  std::vector<uint16_t> digits;

  void shift() { digits.push_back(0); }
  bool bit(uint64_t zero, bool one) {
    uint64_t carry = one ? zero : 0;
    for (auto digit = digits.rbegin(); carry; ++digit) {
      carry += *digit;
      *digit = carry % alphabet_size;
      carry /= alphabet_size;
    }
    return one;
  }

  // Returns the length of the text, of which it writes as much as there is room for.
  int64_t write(char16_t* text, int64_t room) const {
    const int64_t length = digits.size();
    std::transform(digits.data(), digits.data() + std::min(length, room), text, [](int digit) {
      return digit + (digit < end_low - first_low ? first_low : high_offset);
    });
    return length;
  }
};

}  // namespace pz::bound
