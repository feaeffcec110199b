// The writing side of pocketzero/packing.hpp. See export/packing.py.
#include <algorithm>

#include "pocketzero/sparse.hpp"

namespace {

constexpr uint64_t base = pz::alphabet_size;

// The digits of the low end of the coder's range.
struct Writer {
  std::vector<uint16_t> digits;

  void shift() { digits.push_back(0); }
  bool bit(uint64_t zero, bool one) {
    uint64_t carry = one ? zero : 0;
    for (auto digit = digits.rbegin(); carry; ++digit) {
      carry += *digit;
      *digit = carry % base;
      carry /= base;
    }
    return one;
  }
};

}  // namespace

// Returns the length of the text, of which it writes as much as there is room for.
extern "C" __attribute__((visibility("default"))) int64_t pz_pack(const int32_t* numbers,
                                                                  bool sparse, char16_t* text,
                                                                  int64_t room) {
  pz::Model model;
  Writer writer;
  auto next = [&](uint64_t context) { return model.number(writer, context, *numbers++); };
  if (sparse) {
    pz::read_groups(next);  // The inputs,
    pz::read_groups(next);  // and the labels.
  }
  pz::expand(next);
  const int64_t length = writer.digits.size();
  std::transform(
      writer.digits.data(), writer.digits.data() + std::min(length, room), text, [](int digit) {
        return digit + (digit < pz::end_low - pz::first_low ? pz::first_low : pz::high_offset);
      });
  return length;
}
