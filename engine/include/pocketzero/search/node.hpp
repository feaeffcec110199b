// The tree's nodes and edges, as they lie in memory.
#pragma once

#include <cstdint>

#include "pocketzero/scales.hpp"

namespace pz::tree {

// Beyond a net's values lie the known results. A win in n plies is worth win_now - n.
inline constexpr int win_now = 32000;
// An endgame table's win has no known length. It is worth table_win, and more for a larger lead.
inline constexpr int table_win = 20000;
inline constexpr int value_a_lead = 20;
inline constexpr int largest_lead = 99;
static_assert(value_one < table_win);
static_assert(table_win + value_a_lead * largest_lead < win_now - 10000,
              "a win of known length, of up to 10,000 plies, must rank above any table's");
static_assert(win_now <= INT16_MAX);

inline constexpr int prior_bits = 6;
inline constexpr int vector_bytes = 32;
inline constexpr int scores_a_vector = 8;

// A spent edge has nothing left to search, yet no proof: a move list below it was cut short.
enum Status : uint8_t { open, spent, proven };

// Its value is for the side that makes the move.
template <class Move, class Guess>
struct Edge {
  uint32_t node;  // The cell of the node after the move, or 0 until that is expanded.
  uint32_t visits;
  int16_t value;
  Status status : 2;
  uint8_t prior : prior_bits;  // From its first visit on: how close it looked to the best move.
  Move move;
  [[no_unique_address]] Guess guess;  // For correction.hpp, if moves have patterns.
};

// The two terms of an edge's selection score, laid out so that one multiply_pairs scores a vector.
struct Score {
  int16_t rank;   // A blend of its minimax value and its mean value.
  int16_t bonus;  // For exploration. It falls with the square root of the visits.
};
static_assert(sizeof(Score) * scores_a_vector == vector_bytes);

constexpr Score closed{INT16_MIN, 0};  // Of an edge that is never to be selected.

// Its scores, padded to whole vectors, and then its edges follow it in memory.
template <class Game, class Sums, class Guess>
struct alignas(vector_bytes) Node {
  using Link = Edge<typename Game::Move, Guess>;
  static constexpr int most_edges = Game::Moves::capacity;

  [[no_unique_address]] Sums sums;  // The first layer's, if the net can update them.
  Game game;
  uint32_t visits;
  float mean;           // Of the values backed up through this node, for its mover.
  int16_t exploration;  // The factor on its edges' bonuses.
  uint16_t count;       // Of its edges.
  int16_t value;        // The minimax value, for its mover.
  Status status;
  bool cut_short, can_draw, locked;

  static constexpr int padded(int edges) {
    return (edges + scores_a_vector - 1) & -scores_a_vector;
  }

  Score* scores() { return reinterpret_cast<Score*>(this + 1); }
  Link* begin() { return reinterpret_cast<Link*>(scores() + padded(count)); }
  Link* end() { return begin() + count; }
};

}  // namespace pz::tree
