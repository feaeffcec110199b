// The scales of the nets' integers. An integer stands for itself divided by its scale.
// engine/nets/layers.py has the same numbers for the learner.
//
// The exporter writes each `inline constexpr int` out as its value, so names cost a bot nothing.
#pragma once

namespace pz {

// Weights, input biases, and the first layer's sums.
inline constexpr int weight_bits = 8;
inline constexpr int weight_one = 1 << weight_bits;
// Activations.
inline constexpr int activation_bits = 12;
inline constexpr int activation_one = 1 << activation_bits;
// Sums of activations times weights, such as an output's logit.
inline constexpr int logit_bits = activation_bits + weight_bits;
inline constexpr int logit_one = 1 << logit_bits;
// The biases of such sums are stored more coarsely.
inline constexpr int bias_one = 1024;
inline constexpr int logits_a_bias = logit_one / bias_one;
// Values. A net's value never reaches it.
inline constexpr int value_one = 16384;

// The first activation clips a sum to this, and squares it.
inline constexpr int highest_sum = weight_one - 1;
inline constexpr int square_shift = 2 * weight_bits - activation_bits;
static_assert(highest_sum * highest_sum < 1 << 16, "the square must fit an unsigned lane");

// The rows of a position's inputs add up within 16 bits if each stays within both of these.
inline constexpr int largest_weight = 2047;
inline constexpr int largest_sum = 30000;

// A generator's hidden units have the weights' scale, and the weights from them count a quarter.
inline constexpr int generator_units = 64;
inline constexpr int generator_shift = weight_bits + 2;
inline constexpr int generator_rounding = 1 << (generator_shift - 1);

// A value is the tanh of a logit, from a table for logits from -tanh_reach to tanh_reach.
inline constexpr int tanh_reach = 4;
inline constexpr int tanh_step_bits = 9;
inline constexpr int tanh_steps_a_unit = 1 << tanh_step_bits;
inline constexpr int tanh_middle = tanh_reach * tanh_steps_a_unit;
inline constexpr int tanh_entries = 2 * tanh_middle + 1;
inline constexpr int tanh_shift = logit_bits - tanh_step_bits;
inline constexpr int tanh_rounding = 1 << (tanh_shift - 1);

}  // namespace pz
