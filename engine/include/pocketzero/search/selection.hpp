// Which edge a descent takes, and what it brings back up. docs/architecture.md has the formula.
#pragma once

#include "pocketzero/net.hpp"
#include "pocketzero/search/node.hpp"

namespace pz::tree {

// An edge's selection score is rank_weight * rank + exploration * bonus.
inline constexpr int exploration_one = 1024;
inline constexpr int bonus_one = 32768;
inline constexpr int rank_weight = exploration_one * bonus_one / value_one;
// The exploration factor shrinks by this much, of exploration_one, where the game looks decided.
inline constexpr int decided_discount = 400;

// Before its first visit, the best-looking move has this bonus: about half of a whole one.
inline constexpr int unvisited_bonus = 16000;
// The first visit keeps the bonus's high bits as the prior, from which later bonuses are twice it.
inline constexpr int prior_shift = 8;
inline constexpr int bonus_a_prior = 2 << prior_shift;
static_assert(unvisited_bonus >> prior_shift < 1 << prior_bits, "a prior must fit its field");
static_assert(bonus_a_prior * ((1 << prior_bits) - 1) <= INT16_MAX);

// A move's closeness to the best falls with their difference in value, down to a floor.
inline constexpr int closeness_bits = 8;
inline constexpr int closeness_one = 1 << closeness_bits;
inline constexpr int least_closeness = 100;
inline constexpr int closeness_slope = 23;
inline constexpr int closeness_slope_shift = 12;
static_assert(2 * closeness_bits == 16, "set_priors puts a squared closeness above the rank");

inline constexpr int float_one_bits = 127 << 23;
inline constexpr int fourth_root_offset = float_one_bits / 4 * 3;

// Returns a value between -1 and 1. Any known result counts as a whole one.
inline float unit(int value) { return std::clamp(value, -value_one, value_one) / float(value_one); }

// The smallest loss is the best one, since it leaves the opponent the least room for a mistake.
inline int16_t value_of_lead(int lead) {
  return table_win * std::clamp(lead, -1, 1) +
         value_a_lead * std::clamp(lead, -largest_lead, largest_lead);
}

// Returns the index of the edge with the highest score. It rides in the score's low bits.
template <class Node>
int select(Node& node) {
  constexpr int index_mask = std::bit_ceil(Node::most_edges + scores_a_vector - 1u) - 1;
  const Shorts weights = (Shorts)(Ints{} + (node.exploration << 16 | rank_weight));
  Ints best = Ints{} + INT32_MIN, indices{0, 1, 2, 3, 4, 5, 6, 7};
  for (int i = 0; i < node.count; i += scores_a_vector) {
    Shorts terms;
    std::memcpy(&terms, node.scores() + i, vector_bytes);
    const Ints scores = (multiply_pairs(terms, weights) & ~index_mask) | indices;
    best = scores > best ? scores : best;
    indices += scores_a_vector;
  }
  int top = INT32_MIN;
  for (int i = 0; i < scores_a_vector; ++i) top = std::max(top, +best[i]);
  return top & index_mask;
}

// Multiplies each new edge's bonus by the fourth power of its closeness. A move that looks worse
// than the best by d so gets about exp(-1.6 d) of it.
void set_priors(auto& node) {
  for (int i = 0; i < node.count; i += scores_a_vector) {
    Ints scores;
    std::memcpy(&scores, node.scores() + i, vector_bytes);
    const Ints ranks = scores << 16 >> 16, bonuses = scores >> 16;
    Ints close = closeness_one - ((node.value - ranks) * closeness_slope >> closeness_slope_shift);
    close = close > least_closeness ? close : least_closeness;
    const Ints square = close * close >> closeness_bits;
    scores = (scores & 0xffff) | (bonuses * (square * square) & ~0xffff);
    std::memcpy(node.scores() + i, &scores, vector_bytes);
  }
}

// Returns a visited edge's score. `mean` is the mean value of its node, for the edge's mover.
Score score_of(const auto& edge, float mean, float mean_share) {
  if (edge.status) return closed;
  const float rank = edge.value + mean_share * (value_one * mean - edge.value);
  const float bonus = bonus_a_prior * edge.prior / std::sqrt(edge.visits + 1.f);
  return {int16_t(rank), int16_t(bonus)};
}

// Adds some steps, whose values have this sum, to a node's visits, mean and exploration factor.
void add_visits(auto& node, int steps, float sum, float c) {
  node.visits += steps;
  const float visits = node.visits;
  node.mean += (sum - steps * node.mean) / visits;
  // A float's bits are close to its logarithm, so a quarter of them is close to its fourth root.
  const float root = std::bit_cast<float>(std::bit_cast<int>(visits) / 4 + fourth_root_offset);
  const float undecided = exploration_one - decided_discount * node.mean * node.mean;
  node.exploration = std::min<float>(INT16_MAX, c * root * undecided);
}

// Works out a node's minimax value and status from its edges'.
void back_up(auto& node) {
  int best = -win_now, status = node.cut_short ? spent : proven;
  for (auto& edge : node) {
    best = std::max<int>(best, edge.value);
    status = std::min<int>(status, edge.status);
    node.can_draw |= (edge.value == 0) & (edge.status == proven);
  }
  if (best > value_one) {  // One winning move proves a win, which is a ply further away here.
    --best;
    status = proven;
  } else if (best < -value_one) {  // A loss needs every move.
    best = status == proven ? best + 1 : 1 - value_one;
  }
  node.value = best;
  node.status = Status(status);
}

}  // namespace pz::tree
