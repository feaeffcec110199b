// The integer value net: sparse inputs, one or two hidden layers, one output per head.
// scales.hpp says what its integers stand for.
#pragma once

#include <cmath>
#include <cstring>

#include "pocketzero/game.hpp"
#include "pocketzero/generator.hpp"
#include "pocketzero/scales.hpp"

namespace pz {

using Shorts = int16_t __attribute__((vector_size(32)));
using Words = uint16_t __attribute__((vector_size(32)));
using Ints = int32_t __attribute__((vector_size(32)));

// Multiplies lane by lane, and adds neighbouring products. Only this differs between machines.
inline Ints multiply_pairs(Shorts a, Shorts b) {
#ifdef POCKETZERO_AVX2
  return __builtin_ia32_pmaddwd256(a, b);  // Its intrinsic's header takes a second to compile.
#else
  Ints x = (Ints)a, y = (Ints)b;
  return (x << 16 >> 16) * (y << 16 >> 16) + (x >> 16) * (y >> 16);
#endif
}

// Squared clipped ReLU.
inline Shorts activate(Shorts sums) {
  Shorts zero{}, top = zero + highest_sum;
  sums = sums > zero ? sums : zero;
  Words clipped = (Words)(sums < top ? sums : top);
  return (Shorts)(clipped * clipped >> square_shift);
}

template <class Inputs>
auto view_of([[maybe_unused]] const auto& game) {
  if constexpr (requires { Inputs::view(game); })
    return Inputs::view(game);
  else
    return 0;
}

// `Second` is 0 for one hidden layer. Widths are padded with zero weights to whole vectors.
template <class Game, class Inputs, int First, int Second>
struct Net {
  // What the input set's update() gets for the position before a move.
  static auto prepare(const Game& game) {
    if constexpr (requires { Inputs::prepare(game); })
      return Inputs::prepare(game);
    else
      return game;
  }

  static constexpr int vectors = (First + 15) / 16, groups = (Second + 7) / 8;
  static constexpr bool incremental = requires(Game game, void (*sink)(int)) {
    Inputs::update(prepare(game), *game.moves().begin(), game, sink, sink);
  };

  struct Sums {
    Shorts lanes[vectors];
  };
  struct Head {
    // Lanes 2k and 2k + 1 of hidden[p][g] lead from first-layer pair p to second-layer unit 8g + k.
    Shorts hidden[vectors * 8][groups ? groups : 1];
    Ints hidden_bias[groups ? groups : 1];
    Shorts output[Second ? groups : vectors];
    int output_bias;
  };

  Sums rows[Inputs::size + 1];  // The last row is the bias.
  Head heads[Inputs::heads];
  int16_t tanh_table[tanh_entries];

  // Fills a zeroed net. `next` gives the tensors of docs/formats.md, number by number.
  void load(auto next) {
    int filled = 0;
    if constexpr (requires { Inputs::parts_of(0, ignore_part); }) {
      generate_rows<Inputs, First>(next, rows);
      filled = Inputs::size;
    }
    for (int row = filled; row <= Inputs::size; ++row)
      for (int i = 0; i < First; ++i) rows[row].lanes[i / 16][i % 16] = next();
    for (Head& head : heads)
      for (int i = 0; i < First; ++i)
        for (int j = 0; j < Second; ++j) head.hidden[i / 2][j / 8][j % 8 * 2 + i % 2] = next();
    for (Head& head : heads)
      for (int j = 0; j < Second; ++j) head.hidden_bias[j / 8][j % 8] = next() * logits_a_bias;
    for (Head& head : heads)
      for (int i = 0; i < (Second ? Second : First); ++i) {
        int lane = Second ? 2 * i : i;  // The second layer's units are 32 bits apart.
        head.output[lane / 16][lane % 16] = next();
      }
    for (Head& head : heads) head.output_bias = next() * logits_a_bias;
    for (int i = 0; i < tanh_entries; ++i)
      tanh_table[i] =
          std::lround(std::tanh(double(i) / tanh_steps_a_unit - tanh_reach) * value_one);
  }

  template <int Sign>
  auto adder(Sums& sums) const {
    return [&sums, this](int input) {
#pragma GCC unroll 16
      for (int i = 0; i < vectors; ++i)
        sums.lanes[i] += Sign > 0 ? rows[input].lanes[i] : -rows[input].lanes[i];
    };
  }

  Sums sum(const Game& game) const {
    Sums sums = rows[Inputs::size];
    Inputs::encode(game, adder<1>(sums));
    return sums;
  }

  // The sums after `move`, from those before it and what prepare() made of that position.
  // `pattern` gains a hash of the inputs that the move adds, whatever their order.
  Sums update(const Sums& before, const auto& game, const auto& move, const Game& next,
              uint32_t& pattern) const {
    Sums sums;
#pragma GCC unroll 16
    for (int i = 0; i < vectors; ++i) sums.lanes[i] = before.lanes[i];
    Inputs::update(game, move, next, adder<-1>(sums), [&](int input) {
      adder<1>(sums)(input);
      pattern += 1u * input * input;
    });
    return sums;
  }

  // The last position of one mover, for an input set that can tell how two positions differ.
  struct Recent {
    Sums sums;
    decltype(view_of<Inputs>(Game())) view;
    bool filled;
  };

  // The sums of `game`, by way of the recent position, which it then replaces.
  Sums sum_from([[maybe_unused]] Recent& recent, const Game& game) const {
    if constexpr (requires { Inputs::view(game); }) {
      const auto view = Inputs::view(game);
      Sums sums = recent.filled ? recent.sums : sum(game);
      if (recent.filled) Inputs::difference(recent.view, view, adder<-1>(sums), adder<1>(sums));
      recent.sums = sums;
      recent.view = view;
      recent.filled = true;
      return sums;
    } else {
      return sum(game);
    }
  }

  // The value for the mover.
  int value(const Sums& sums, const Game& game) const {
    const Head* head = heads;
    if constexpr (Inputs::heads > 1) head += Inputs::head(game);
    Ints total{};
    if constexpr (Second) {
      int32_t pairs[vectors * 8];
      for (int i = 0; i < vectors; ++i) {
        Shorts active = activate(sums.lanes[i]);
        std::memcpy(pairs + 8 * i, &active, 32);
      }
      Ints second[groups], zero{}, top = zero + activation_one;
      for (int g = 0; g < groups; ++g) second[g] = head->hidden_bias[g];
      for (int p = 0; p < vectors * 8; ++p)
        for (int g = 0; g < groups; ++g)
          second[g] += multiply_pairs((Shorts)(zero + pairs[p]), head->hidden[p][g]);
      for (int g = 0; g < groups; ++g) {
        Ints active = second[g] > zero ? second[g] >> weight_bits : zero;
        total += multiply_pairs((Shorts)(active < top ? active : top), head->output[g]);
      }
    } else {
#pragma GCC unroll 16
      for (int i = 0; i < vectors; ++i)
        total += multiply_pairs(activate(sums.lanes[i]), head->output[i]);
    }
    int logit = head->output_bias + tanh_rounding;
    for (int i = 0; i < 8; ++i) logit += total[i];
    return tanh_table[std::clamp(logit >> tanh_shift, -tanh_middle, tanh_middle) + tanh_middle];
  }
};

}  // namespace pz
