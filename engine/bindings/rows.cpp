// The learner's first layer on a CPU, WIDTH units wide. See engine/rows.py.
// Each position lists `slots` rows of the table, and an index of `padding` ends its list early.
#include <cstdint>
#include <cstring>

#define EXPORT extern "C" __attribute__((visibility("default")))

namespace {

// Spelled out as vectors, because g++ unrolls a short loop over floats into scalar code.
using Floats = float __attribute__((vector_size(32), aligned(4), may_alias));
constexpr int whole = WIDTH / 8 * 8;

inline void add(float* __restrict sum, const float* __restrict term) {
#pragma GCC unroll 16
  for (int unit = 0; unit < whole; unit += 8)
    *reinterpret_cast<Floats*>(sum + unit) += *reinterpret_cast<const Floats*>(term + unit);
  for (int unit = whole; unit < WIDTH; ++unit) sum[unit] += term[unit];
}

}  // namespace

EXPORT void pz_gather(const float* table, const int32_t* active, int64_t count, int slots,
                      int padding, float* sums) {
  for (int64_t i = 0; i < count; ++i, active += slots) {
    alignas(32) float sum[WIDTH] = {};
    for (int slot = 0; slot < slots && active[slot] != padding; ++slot)
      add(sum, table + int64_t(active[slot]) * WIDTH);
    std::memcpy(sums + i * WIDTH, sum, sizeof sum);
  }
}

EXPORT void pz_scatter(float* table, const int32_t* active, int64_t count, int slots, int padding,
                       const float* terms) {
  for (int64_t i = 0; i < count; ++i, active += slots) {
    alignas(32) float term[WIDTH];
    std::memcpy(term, terms + i * WIDTH, sizeof term);
    for (int slot = 0; slot < slots && active[slot] != padding; ++slot)
      add(table + int64_t(active[slot]) * WIDTH, term);
  }
}
