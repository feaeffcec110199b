// A net as plain loops, recomputed in full for each position: the baseline of `simd_vs_scalar`.
// It is built without vectorisation. See engine/bench/baselines.py.
#include "common.hpp"
#include "pocketzero/scales.hpp"

namespace pz::bound {

// `numbers` holds the tensors of docs/formats.md. The logits have the scale logit_one.
EXPORT void pz_scalar_logits(const int16_t* numbers, int outputs, const char* states, int64_t count,
                             int32_t* logits) {
  guarded([&] {
    constexpr int last_width = SECOND ? SECOND : FIRST;
    const int16_t* input_bias = numbers + Inputs::size * FIRST;
    const int16_t* hidden_weight = input_bias + FIRST;
    const int16_t* hidden_bias = hidden_weight + Inputs::heads * FIRST * SECOND;
    const int16_t* output_weight = hidden_bias + Inputs::heads * SECOND;
    const int16_t* output_bias = output_weight + Inputs::heads * last_width * outputs;
    for (int64_t n = 0; n < count; ++n) {
      heartbeat();
      const Game game = load_game(states, n);
      const int own = head<Inputs>(game);
      int first[FIRST], second[SECOND + 1];
      std::copy_n(input_bias, FIRST, first);
      Inputs::encode(game, [&](int input) {
        for (int i = 0; i < FIRST; ++i) first[i] += numbers[input * FIRST + i];
      });
      for (int& unit : first) {
        const int clipped = std::clamp(unit, 0, highest_sum);
        unit = clipped * clipped >> square_shift;
      }
      for (int j = 0; j < SECOND; ++j) {
        int sum = hidden_bias[own * SECOND + j] * logits_a_bias;
        for (int i = 0; i < FIRST; ++i)
          sum += first[i] * hidden_weight[(own * FIRST + i) * SECOND + j];
        second[j] = std::clamp(sum >> weight_bits, 0, activation_one);
      }
      for (int k = 0; k < outputs; ++k) {
        int sum = output_bias[own * outputs + k] * logits_a_bias;
        for (int i = 0; i < last_width; ++i)
          sum += (SECOND ? second : first)[i] * output_weight[(own * last_width + i) * outputs + k];
        *logits++ = sum;
      }
    }
  });
}

}  // namespace pz::bound
