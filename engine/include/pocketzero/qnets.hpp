// Two Q-nets, one a seat, with an output for each move. They play without search.
// Their layers and scales are those of net.hpp.
#pragma once

#include <numeric>

#include "pocketzero/net.hpp"
#include "pocketzero/selfplay.hpp"

namespace pz {

// A layer from activations to sums, whose scale is logit_one.
template <int In, int Out>
struct Dense {
  static constexpr int pairs = (In + 1) / 2, groups = (Out + 7) / 8;
  static constexpr int block = std::gcd(groups, 8);  // As many groups as stay in registers.
  Shorts weights[groups / block][pairs][block];
  Ints biases[groups];

  void load(auto& next) {
    for (int i = 0; i < In; ++i)
      for (int j = 0; j < Out; ++j)
        weights[j / 8 / block][i / 2][j / 8 % block][j % 8 * 2 + i % 2] = next();
    for (int j = 0; j < Out; ++j) biases[j / 8][j % 8] = next() * logits_a_bias;
  }

  void apply(const void* activations, int32_t* sums) const {
    int32_t values[pairs], live[pairs + 1], count = 0;  // Many pairs are 0, and are skipped.
    std::memcpy(values, activations, sizeof values);
    for (int pair = 0; pair < pairs; ++pair) {
      live[count] = pair;
      count += values[pair] != 0;
    }
    for (int part = 0; part < groups / block; ++part) {
      Ints totals[block];
#pragma GCC unroll 8
      for (int g = 0; g < block; ++g) totals[g] = biases[part * block + g];
      for (int i = 0; i < count; ++i)
#pragma GCC unroll 8
        for (int g = 0; g < block; ++g)
          totals[g] +=
              multiply_pairs((Shorts)(Ints{} + values[live[i]]), weights[part][live[i]][g]);
#pragma GCC unroll 8
      for (int g = 0; g < block; ++g) {
        const Ints total = totals[g];
        std::memcpy(sums + 8 * (part * block + g), &total, sizeof total);
      }
    }
  }
};

template <class Inputs, int First, int Second, int Actions>
struct QNet {
  static_assert(Inputs::heads == 1, "each seat has a Q-net of its own, so use one head");
  static constexpr int vectors = (First + 15) / 16, width = (Second + 7) / 8 * 8;
  Shorts rows[Inputs::size + 1][vectors];  // The last row is the bias.
  Dense<First, Second ? Second : 1> hidden;
  Dense<Second ? Second : First, Actions> output;

  void load(auto& next) {
    for (auto& row : rows)
      for (int i = 0; i < First; ++i) row[i / 16][i % 16] = next();
    if (Second) hidden.load(next);
    output.load(next);
  }

  // An action's value is the tanh of its logit. `logits` has room for whole vectors.
  void evaluate(const auto& game, int32_t* logits) const {
    int inputs[Inputs::max_active], count = 0;
    Inputs::encode(game, [&](int input) { inputs[count++] = input; });
    Shorts first[vectors];
    std::memcpy(first, rows[Inputs::size], sizeof first);
    for (int k = 0; k < count; ++k)
#pragma GCC unroll 16
      for (int i = 0; i < vectors; ++i) first[i] += rows[inputs[k]][i];
    for (Shorts& sums : first) sums = activate(sums);
    if constexpr (Second) {
      int32_t sums[width];
      int16_t second[width];
      hidden.apply(first, sums);
      for (int j = 0; j < width; ++j)
        second[j] = std::clamp(sums[j] >> weight_bits, 0, activation_one);
      output.apply(second, logits);
    } else {
      output.apply(first, logits);
    }
  }
};

template <class Game, class Inputs, int First, int Second>
struct QNets {
  using Move = typename Game::Move;
  static constexpr int actions = std::max(Game::actions[0], Game::actions[1]);
  struct Logits {
    int32_t of[(actions + 7) / 8 * 8];
  };

  QNet<Inputs, First, Second, Game::actions[0]> seat0;
  QNet<Inputs, First, Second, Game::actions[1]> seat1;

  void load(auto next) {
    seat0.load(next);
    seat1.load(next);
  }

  static float value(int32_t logit) { return std::tanh(float(logit) / logit_one); }

  Logits logits_of(const Game& game) const {
    Logits logits{};
    if (game.mover())
      seat1.evaluate(game, logits.of);
    else
      seat0.evaluate(game, logits.of);
    return logits;
  }

  // The mean over the position's symmetric images, so that no side of the board is judged apart.
  Logits symmetric_logits(const Game& game) const {
    if constexpr (requires { game.action_image(0, 0); }) {
      Logits mean{};
      for (int symmetry = 0; symmetry < Game::symmetries; ++symmetry) {
        const Logits seen = logits_of(game.image(symmetry));
        for (int action = 0; action < Game::actions[game.mover()]; ++action)
          mean.of[action] += seen.of[game.action_image(action, symmetry)] / Game::symmetries;
      }
      return mean;
    } else {
      return logits_of(game);
    }
  }

  static Move best_move(const Game& game, const Logits& logits) {
    const auto moves = game.moves();
    return *std::max_element(moves.begin(), moves.end(), [&](const Move& a, const Move& b) {
      return logits.of[game.action(a)] < logits.of[game.action(b)];
    });
  }

  // Bellman's equation: the reward if the game ends, and otherwise the next mover's best value.
  float target(const Game& game, const Move& move, float discount) const {
    const Game next = after(game, move);
    if (next.over()) return result_for(next, game.mover());
    const Logits logits = logits_of(next);
    const float best = discount * value(logits.of[next.action(best_move(next, logits))]);
    return next.mover() == game.mover() ? best : -best;
  }

  // Records one game. Moves are drawn from the softmax of their logits.
  void play_game(const SelfPlayStyle& style, Random& random, Records& records) const {
    const std::string setup = deal<Game>(random);
    const int opening_plies = random.below(style.opening_plies + 1);
    const int random_seat = style.against_random ? random.below(2) : -1;
    Trace trace(style.trace, setup);
    Game game = *start<Game>(setup);
    for (int ply = 0; !game.over(); ++ply) {
      ++records.positions;
      heartbeat();
      require_an_end(ply);
      const Logits logits = logits_of(game);
      const Move best = best_move(game, logits);
      const bool blind = ply < opening_plies || game.mover() == random_seat;
      const Move move =
          blind ? random.pick(game.moves()) : sample(game, logits, style.temperature, random);
      records.moves.add(trace.note(game.text(move)));
      records.values.push_back(value(logits.of[game.action(best)]));
      records.random.push_back(!(move == best));
      game.play(move);
    }
    records.setups.add(setup);
    records.first_plies.push_back(0);
    records.offsets.push_back(records.values.size());
    records.results.push_back(game.result());
  }

 private:
  static Move sample(const Game& game, const Logits& logits, float temperature, Random& random) {
    Move chosen = best_move(game, logits);
    if (!temperature) return chosen;
    const float top = logits.of[game.action(chosen)];
    float total = 0;
    for (const Move& move : game.moves()) {  // Each takes over with its share of the weight so far.
      const float weight = std::exp((logits.of[game.action(move)] - top) / logit_one / temperature);
      total += weight;
      if (random.fraction() * total < weight) chosen = move;
    }
    return chosen;
  }
};

}  // namespace pz
