// The learner's first layer on a CPU, WIDTH units wide. See engine/rows.py.
// Each position lists `slots` rows of the table, and an index of `padding` ends its list early.
// Memory traffic sets the speed, so sums read the table as integers, and a step makes one pass.
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstring>

#define EXPORT extern "C" __attribute__((visibility("default")))

namespace {

constexpr float top = 255 / 256.f;  // Where an activation clips.

// Spelled out as vectors, because g++ unrolls a short loop into scalar code.
template <class Number>
inline void add(Number* __restrict sum, const Number* __restrict term) {
#ifdef __AVX512BW__
  constexpr int bytes = WIDTH * sizeof(Number) % 64 ? 32 : 64;
#else
  constexpr int bytes = 32;
#endif
  typedef Number Vector __attribute__((vector_size(bytes), aligned(2), may_alias));
  constexpr int lanes = bytes / sizeof(Number), whole = WIDTH / lanes * lanes;
#pragma GCC unroll 32
  for (int unit = 0; unit < whole; unit += lanes)
    *reinterpret_cast<Vector*>(sum + unit) += *reinterpret_cast<const Vector*>(term + unit);
  for (int unit = whole; unit < WIDTH; ++unit) sum[unit] += term[unit];
}

// Visits one position's rows. In a table that outgrows the cache, it fetches later ones meanwhile.
template <class Number>
inline void each_row(Number* table, const int32_t* active, int slots, int padding, bool last,
                     auto visit) {
  constexpr int bytes = WIDTH * sizeof(Number), ahead = std::clamp(4096 / bytes, 2, 16);
  const bool fetches = !last && slots >= ahead && padding > (1 << 19) / bytes;
  for (int slot = 0; slot < slots && active[slot] != padding; ++slot) {
    if (fetches)
      for (int unit = 0; unit < WIDTH; unit += 64 / sizeof(Number))
        __builtin_prefetch(table + int64_t(active[slot + ahead]) * WIDTH + unit);
    visit(table + int64_t(active[slot]) * WIDTH);
  }
}

}  // namespace

// Each position's activations. The weights' bound keeps a sum within 16 bits, at a scale of 256.
EXPORT void pz_forward(const int16_t* table, const int32_t* active, int64_t count, int slots,
                       int padding, const float* __restrict bias, float* __restrict units) {
  for (int64_t i = 0; i < count; ++i, active += slots, units += WIDTH) {
    alignas(64) int16_t sum[WIDTH] = {};
    each_row(table, active, slots, padding, i + 1 == count, [&](auto row) { add(sum, row); });
#pragma GCC unroll 1
    for (int unit = 0; unit < WIDTH; ++unit) {
      const float value = sum[unit] * (1 / 256.f) + bias[unit];
      const float clipped = value < 0 ? 0 : value > top ? top : value;
      units[unit] = clipped * clipped;
    }
  }
}

// From the gradient of the activations to that of the table, whose row `padding` is the bias.
EXPORT void pz_backward(float* __restrict table, const int32_t* active, int64_t count, int slots,
                        int padding, const float* units, const float* gradients) {
  for (int64_t i = 0; i < count; ++i, active += slots, units += WIDTH, gradients += WIDTH) {
    alignas(64) float term[WIDTH];
#pragma GCC unroll 1
    for (int unit = 0; unit < WIDTH; ++unit)
      term[unit] = gradients[unit] * std::sqrt(units[unit]) * (units[unit] < top * top ? 2 : 0);
    add(table + int64_t(padding) * WIDTH, term);
    each_row(table, active, slots, padding, i + 1 == count, [&](auto row) { add(row, term); });
  }
}

struct AdamStep {
  float rate, keep, epsilon;  // With the bias corrections, and the weight decay, worked in.
  float beta1, beta2, bound, blend, grid;
};

// AdamW, the clamp, the running average, the rounding, and zeroing the gradient.
EXPORT void pz_adam(const AdamStep* settings, int64_t count, float* __restrict weights,
                    float* __restrict gradients, float* __restrict means, float* __restrict squares,
                    float* __restrict averages, int16_t* __restrict rounded) {
  const AdamStep step = *settings;
  const float per_level = 256 / step.grid;
  for (int64_t i = 0; i < count; ++i) {
    // The tiny terms keep rows that are never active away from slow subnormal numbers.
    const float gradient = gradients[i] + 1e-18f;
    gradients[i] = 0;
    const float mean = means[i] += (1 - step.beta1) * (gradient - means[i]);
    const float square = squares[i] +=
        (1 - step.beta2) * (gradient * gradient + 1e-30f - squares[i]);
    float weight = weights[i] * step.keep - step.rate * mean / (std::sqrt(square) + step.epsilon);
    weight = weight > step.bound ? step.bound : weight < -step.bound ? -step.bound : weight;
    weights[i] = weight;
    averages[i] += step.blend * (weight - averages[i]);
    rounded[i] = int(std::nearbyint(weight * per_level) * step.grid);
  }
}
