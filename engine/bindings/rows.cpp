// The learner's first layer on a CPU: WIDTH units, in blocks of COLUMNS. See
// learner/optimising/cpu_kernels.py. Each position lists `slots` rows of the table, and an index of
// `padding` ends its list early. Memory traffic sets the speed, so sums read the table as integers.
#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <numeric>

#define EXPORT extern "C" __attribute__((visibility("default")))

namespace {

constexpr float top = 255 / 256.f;  // Where an activation clips.

// Spelled out as vectors, because g++ unrolls a short loop into scalar code.
template <int Count = WIDTH, class Number>
inline void add(Number* __restrict sum, const Number* __restrict term) {
#ifdef __AVX512BW__
  constexpr int widest = 64;
#else
  constexpr int widest = 32;
#endif
  constexpr int bytes = std::min<int>(widest, std::bit_floor(Count * sizeof(Number)));
  typedef Number Vector __attribute__((vector_size(bytes), aligned(2), may_alias));
  constexpr int lanes = bytes / sizeof(Number), whole = Count / lanes * lanes;
#pragma GCC unroll 32
  for (int unit = 0; unit < whole; unit += lanes)
    *reinterpret_cast<Vector*>(sum + unit) += *reinterpret_cast<const Vector*>(term + unit);
  if constexpr (whole < Count) add<Count - whole>(sum + whole, term + whole);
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

// A value net's output straight from the first layer: `weights` has a row for each head. It adds to
// the gradients of the mean squared error, writes those of the activations, and returns the error.
EXPORT float pz_value_loss(int64_t count, const float* __restrict units, const int64_t* heads,
                           const float* targets, const float* weights, const float* biases,
                           float* weight_gradients, float* bias_gradients,
                           float* __restrict gradients) {
  constexpr int lanes = std::gcd(WIDTH, 16);
  float error = 0;
  for (int64_t i = 0; i < count; ++i, units += WIDTH, gradients += WIDTH) {
    const float* __restrict own = weights + heads[i] * WIDTH;
    float* __restrict own_gradients = weight_gradients + heads[i] * WIDTH;
    typedef float Vector __attribute__((vector_size(4 * lanes), aligned(4), may_alias));
    Vector parts{};
    for (int unit = 0; unit < WIDTH; unit += lanes)
      parts += *(const Vector*)(own + unit) * *(const Vector*)(units + unit);
    float logit = biases[heads[i]];
    for (int lane = 0; lane < lanes; ++lane) logit += parts[lane];
    const float value = 1 - 2 / (std::exp(2 * logit) + 1), miss = value - targets[i];
    const float slope = 2 * miss * (1 - value * value) / count;
    error += miss * miss;
    bias_gradients[heads[i]] += slope;
    for (int unit = 0; unit < WIDTH; unit += lanes) {
      *(Vector*)(own_gradients + unit) += slope * *(const Vector*)(units + unit);
      *(Vector*)(gradients + unit) = slope * *(const Vector*)(own + unit);
    }
  }
  return error / count;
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

// Moves the mean of several threads' gradients into the first one's, for the rows up to `end`.
EXPORT void pz_average(float* const* tables, int count, int64_t row, int64_t end) {
  for (; row < end; ++row) {
    float* sum = tables[0] + row * WIDTH;
    for (int table = 1; table < count; ++table) {
      add(sum, tables[table] + row * WIDTH);
      std::fill_n(tables[table] + row * WIDTH, WIDTH, 0.f);
    }
    for (int unit = 0; unit < WIDTH; ++unit) sum[unit] *= 1.f / count;
  }
}

// The stored weights: a row of COLUMNS for each input, and then one for each factor.
struct Table {
  int64_t inputs, rows, slots;
  const int32_t *images, *factors;  // As in engine/nets/sharing.py.
  float *weights, *means, *squares, *averages;
  const float*
      penalties;  // Of each row towards 0, by the cost of its bits. Negative once it is frozen.
  const float* steps;                   // To which each row will be rounded.
  float *gradients, *factor_gradients;  // The first is of the whole layer.
  int16_t* layer;
  float bound;
};

struct AdamStep {
  float rate, keep, epsilon;  // With the bias corrections, and the weight decay, worked in.
  float beta1, beta2, blend;
  float factor_rate;  // The factors' share of the rate.
};

namespace {

constexpr int blocks = WIDTH / COLUMNS;

inline float clamped(float value, float bound) {
  return value > bound ? bound : value < -bound ? -bound : value;
}

// AdamW, the penalty, the clamp and the running average.
template <bool Pulled>
inline void learn(const AdamStep step, float bound, float penalty, float grid,
                  const float* __restrict gradients, float* __restrict weights,
                  float* __restrict means, float* __restrict squares, float* __restrict averages) {
#pragma GCC unroll 1
  for (int i = 0; i < COLUMNS; ++i) {
    // The tiny terms keep rows that are never active away from slow subnormal numbers.
    const float gradient = gradients[i] + 1e-18f;
    const float mean = means[i] += (1 - step.beta1) * (gradient - means[i]);
    const float square = squares[i] +=
        (1 - step.beta2) * (gradient * gradient + 1e-30f - squares[i]);
    const float rate = step.rate / (std::sqrt(square) + step.epsilon);
    float weight = weights[i] * step.keep - rate * mean;
    if (Pulled) weight -= clamped(weight, rate * penalty / (grid + std::abs(weight))) - 1e-20f;
    weights[i] = weight = clamped(weight, bound);
    averages[i] += step.blend * (weight - averages[i]);
  }
}

}  // namespace

// From the stored weights to the whole layer, in integers.
EXPORT void pz_expand(const Table* given) {
  const Table table = *given;
  for (int64_t input = 0; input < table.inputs; ++input) {
    alignas(64) float sum[COLUMNS];
    alignas(64) int16_t rounded[COLUMNS];
    std::memcpy(sum, table.weights + input * COLUMNS, sizeof sum);
    for (int slot = 0; slot < table.slots; ++slot)
      if (const int factor = table.factors[input * table.slots + slot])
        add<COLUMNS>(sum, table.weights + (table.inputs + factor - 1) * COLUMNS);
#pragma GCC unroll 1
    for (int i = 0; i < COLUMNS; ++i)
      rounded[i] = int(std::nearbyint(clamped(sum[i], table.bound) * 256));
    for (int block = 0; block < blocks; ++block) {
      const int64_t row = table.images[block * table.inputs + input];
      std::memcpy(table.layer + row * WIDTH + block * COLUMNS, rounded, sizeof rounded);
    }
  }
}

// Gathers each stored row's gradient, which it leaves zeroed, and learns from it.
EXPORT void pz_adam(const Table* given, const AdamStep* settings) {
  const Table table = *given;
  AdamStep step = *settings;
  for (int64_t row = 0; row < table.rows; ++row) {
    if (row == table.inputs)
      step.rate *= step.factor_rate, step.keep = 1 - (1 - step.keep) * step.factor_rate;
    alignas(64) float gradient[COLUMNS] = {};
    auto take = [&](float* part) {
      add<COLUMNS>(gradient, part);
      std::memset(part, 0, sizeof gradient);
    };
    if (row < table.inputs) {
      for (int block = 0; block < blocks; ++block)
        take(table.gradients +
             (int64_t(table.images[block * table.inputs + row]) * blocks + block) * COLUMNS);
      for (int slot = 0; slot < table.slots; ++slot)
        if (const int64_t factor = table.factors[row * table.slots + slot])
          add<COLUMNS>(table.factor_gradients + (factor - 1) * COLUMNS, gradient);
    } else {
      take(table.factor_gradients + (row - table.inputs) * COLUMNS);
    }
    const int64_t at = row * COLUMNS;
    if (const float penalty = table.penalties[row]; penalty >= 0)
      (penalty > 0 ? learn<true> : learn<false>)(step, table.bound, penalty, table.steps[row],
                                                 gradient, table.weights + at, table.means + at,
                                                 table.squares + at, table.averages + at);
  }
}
