// Best-first minimax with a UCT term. Each step descends to a leaf, evaluates all its children
// and backs up their minimax value. Wins, losses and draws are proven in the tree.
#pragma once

#include <cstdlib>
#include <new>
#include <type_traits>

#include "pocketzero/budget.hpp"
#include "pocketzero/net.hpp"

namespace pz {

struct Tuning {
  float c;     // The weight of the exploration term.
  float mean;  // A move's rank is this share of its mean value, and its minimax value for the rest.
  float trust;  // The move played has the highest minimax value + trust * ln(visits).
  int megabytes;
};

template <class Game, class Net>
class Search {
 public:
  using Move = typename Game::Move;
  using Sums = typename Net::Sums;

  // A spent edge has nothing left to search, yet no proof: a move list below it was cut short.
  enum Status : uint8_t { open, spent, proven };
  static constexpr int win = 32000;  // A win in n plies is worth win - n.

  // Values are for the side that makes the move.
  struct Edge {
    uint32_t node;  // 0 until expanded.
    uint32_t visits;
    int16_t value;
    Status status;
    Move move;
  };

  // What a descent reads of an edge, laid out so that one multiply_pairs scores eight of them.
  struct Appeal {
    int16_t rank;
    int16_t bonus;  // 32767 / sqrt(visits + 1)
  };

  // Its appeals, padded to whole vectors, and then its edges follow it in memory.
  struct alignas(32) Node {
    [[no_unique_address]] std::conditional_t<Net::incremental, Sums, std::false_type> sums;
    Game game;
    uint32_t visits;
    float mean;    // Of the values backed up through this node, for its mover.
    int16_t urge;  // 1024 * c * sqrt(ln visits)
    uint16_t count;
    int16_t value;  // The minimax value, for its mover.
    Status status;
    bool cut_short, can_draw;

    Appeal* appeals() { return reinterpret_cast<Appeal*>(this + 1); }
    Edge* begin() { return reinterpret_cast<Edge*>(appeals() + (count + 7) / 8 * 8); }
    Edge* end() { return begin() + count; }
  };

  Search(const Net& net, Tuning tuning)
      : net_(net),
        tuning_(tuning),
        capacity_((size_t(tuning.megabytes) << 20) / sizeof(Cell) + 16 * largest),
        cells_(new Cell[capacity_ + capacity_ / 8]) {}
  Search(const Search&) = delete;
  ~Search() { delete[] cells_; }

  void reset(const Game& game) {
    game_ = game;
    forget();
    root_ = {};
  }

  // Plays a move, and keeps what is known about the position after it.
  void advance(const Move& move) {
    game_.play(move);
    if (root_.node)
      for (Edge& edge : root())
        if (edge.move == move && edge.node) {
          root_ = edge;
          return;
        }
    reset(game_);
  }

  Thought<Move> think(Budget budget) {
    evals_ = 0;
    if (root_.node && used_ > capacity_ / 2) prune(budget.deadline);
    if (!root_.node) expand(root_, nullptr);
    for (int64_t look = 0; root().status == open && evals_ < budget.evals;) {
      if (evals_ >= (look -= 8)) {  // A step costs time even if it evaluates nothing.
        if (now() > budget.deadline) break;
        look = evals_ + 384;
      }
      if (used_ + largest > capacity_) prune(budget.deadline);
      grow();
    }
    Edge& best = *std::max_element(root().begin(), root().end(),
                                   [&](Edge& a, Edge& b) { return merit(a) < merit(b); });
    return {best.move, unit(root().value), root().status == proven, evals_};
  }

  Node& root() { return at(root_.node); }

  // How much the search wants to play one of the root's moves.
  float merit(const Edge& edge) {
    if (std::abs(edge.value) > value_one) return edge.value;
    float visits = edge.status ? root().visits : edge.visits;
    return unit(edge.value) + tuning_.trust * std::log(visits + 1);
  }

 private:
  struct alignas(32) Cell {
    char bytes[32];
  };
  static constexpr size_t cells(int edges) {
    return (sizeof(Node) + (edges + 7) / 8 * 32 + edges * sizeof(Edge) - 1) / sizeof(Cell) + 1;
  }
  static constexpr size_t largest = cells(Game::Moves::capacity);
  static constexpr Appeal closed{INT16_MIN, 0};

  // A position that is reached twice shares one node, if the game can hash and compare positions.
  // Positions must never repeat within a game: where a board can, compare the ply too.
  // An edge that leads to it learns what changed there on its own next visit.
  static constexpr bool transposes = requires(Game game) { game.hash(); };
  struct Known {
    uint32_t check, node;
  };

  static float unit(int value) { return std::clamp(value, -value_one, value_one) / 16384.f; }
  Node& at(uint32_t cell) { return *reinterpret_cast<Node*>(cells_ + cell); }

  // Empties the memory. A new epoch changes every hash, so no old entry of known_ matches.
  void forget() {
    used_ = 1;
    epoch_ += 0xbf58476d1ce4e5b9;
  }

  void grow() {
    path_.clear();
    Node* parent = nullptr;
    Edge* edge = &root_;
    while (edge->node && at(edge->node).status == open) {
      parent = &at(edge->node);
      path_.push_back({parent, select(*parent)});
      edge = parent->begin() + path_.back().index;
    }
    if (!edge->node) expand(*edge, parent);

    Node* node = &at(edge->node);
    float sample = unit(node->value);  // What goes into the node's mean.
    for (;; path_.pop_back()) {
      const float visits = ++node->visits;
      node->mean += (sample - node->mean) / visits;
      // A float's bits are close to its binary logarithm, in units of 2^-23 and offset by 127.
      const float logarithm = (std::bit_cast<int>(visits + 1) - (127 << 23)) * 8.26e-8f;
      node->urge = std::min(32767.f, 1024 * tuning_.c * std::sqrt(logarithm));
      if (path_.empty()) return;

      auto [above, index] = path_.back();
      Edge& link = above->begin()[index];
      const int sign = 1 - 2 * (above->game.mover() ^ node->game.mover());
      if (link.value != sign * node->value || node->status) {
        link.value = sign * node->value;
        link.status = node->status;
        summarise(*above);
      }
      const float rank = link.value + tuning_.mean * (sign * value_one * node->mean - link.value);
      const int16_t bonus = 32767 / std::sqrt(++link.visits + 1.f);
      above->appeals()[index] = link.status ? closed : Appeal{int16_t(rank), bonus};
      // Nobody walks into a known loss or past a better known draw, so neither enters a mean.
      sample = link.status ? unit(above->value) : sign * sample;
      if (above->can_draw) sample = std::max(sample, 0.f);
      node = above;
    }
  }

  // The edge with the highest 2048 * rank + urge * bonus. Its index rides in the score's low bits.
  int select(Node& node) {
    constexpr int low_bits = std::bit_ceil(Game::Moves::capacity + 7u) - 1;
    Ints best = Ints{} + INT32_MIN, indices{0, 1, 2, 3, 4, 5, 6, 7};
    for (int i = 0; i < node.count; i += 8, indices += 8) {
      Shorts appeals;
      std::memcpy(&appeals, node.appeals() + i, 32);
      Ints scores = multiply_pairs(appeals, (Shorts)(Ints{} + (node.urge << 16 | 2048)));
      scores = (scores & ~low_bits) | indices;
      best = scores > best ? scores : best;
    }
    int top = INT32_MIN;
    for (int i = 0; i < 8; ++i) top = std::max(top, +best[i]);
    return top & low_bits;
  }

  void summarise(Node& node) {
    int best = -win, status = node.cut_short ? spent : proven;
    for (Edge& child : node) {
      best = std::max<int>(best, child.value);
      status = std::min<int>(status, child.status);
      node.can_draw |= !(child.value | (child.status ^ proven));
    }
    if (best > value_one)
      --best, status = proven;
    else if (best < -value_one)
      best = status == proven ? best + 1 : 1 - value_one;
    node.value = best;
    node.status = Status(status);
  }

  __attribute__((flatten)) void expand(Edge& edge, const Node* parent) {
    const Game game = parent ? after(parent->game, edge.move) : game_;
    if constexpr (transposes) {
      const uint64_t hash = (game.hash() + epoch_) * 0x9e3779b97f4a7c15;
      Known& known = known_[hash >> 45];
      if (known.check == uint32_t(hash >> 13) && known.node && at(known.node).game == game) {
        edge.node = known.node;
        return;
      }
      known = {uint32_t(hash >> 13), uint32_t(used_)};
    }
    const auto moves = candidates(game);
    Node& node = *new (cells_ + used_) Node{{}, game, 0, 0, 0, 0, 0, open, moves.cut_short, false};
    edge.node = used_;
    used_ += cells(node.count = moves.count);
    evals_ += moves.count;
    if constexpr (Net::incremental)
      node.sums =
          parent ? net_.update(parent->sums, parent->game, edge.move, game) : net_.sum(game);
    for (int i = 0; i < 8; ++i) node.appeals()[(moves.count - 1) / 8 * 8 + i] = closed;
    for (int i = 0; i < moves.count; ++i) {
      const Move& move = moves.items[i];
      const Game next = after(game, move);
      const bool known = next.over() || moves.wins_in;
      int16_t value;
      if (next.over())
        value = win * result_for(next, next.mover());
      else if (known)
        value = next.mover() == game.mover() ? win - moves.wins_in : moves.wins_in - win;
      else if constexpr (Net::incremental)
        value = net_.value(net_.update(node.sums, game, move, next), next);
      else
        value = net_.value(net_.sum_from(recent_[next.mover()], next), next);
      if (next.mover() != game.mover()) value = -value;
      node.begin()[i] = {0, 0, value, known ? proven : open, move};
      node.appeals()[i] = known ? closed : Appeal{value, 32767};
    }
    summarise(node);
  }

  // Frees seven eighths of the memory or more. What lies above the root goes, and so do the least
  // visited nodes below it, which become leaves again but keep their values.
  // It keeps no more than it can copy in a fraction of the time that is left.
  void prune(double deadline) {
    const double affordable = (deadline - now()) * 1.5e8 / sizeof(Cell);
    const size_t room = std::clamp<double>(affordable, 2 * largest, capacity_ / 8);
    const size_t least = root().visits * (4 * cells(root().count)) / room;
    Cell* kept = cells_ + capacity_;
    forget();
    auto keep = [&](Edge& edge) {
      Node& node = at(edge.node);
      if (!node.count) {  // Already moved, by way of another parent.
        edge.node = node.visits;
        return;
      }
      size_t size = cells(node.count);
      bool fits = used_ == 1 || (node.visits >= least && used_ + size <= room);
      edge.node = fits ? used_ : 0;
      if (!fits) return;
      std::memcpy(kept + used_, &node, size * sizeof(Cell));
      node.count = 0;
      node.visits = used_;
      used_ += size;
    };
    keep(root_);
    for (size_t cell = 1; cell < used_; cell += cells(at(capacity_ + cell).count))
      for (Edge& edge : at(capacity_ + cell))
        if (edge.node) keep(edge);
    std::memcpy(cells_, kept, used_ * sizeof(Cell));
  }

  const Net& net_;
  Tuning tuning_;
  size_t capacity_, used_ = 1;
  Cell* cells_;
  Game game_;
  Edge root_{};
  typename Net::Recent recent_[2]{};
  struct Step {
    Node* node;
    int index;
  };
  std::vector<Step> path_;
  std::vector<Known> known_ = std::vector<Known>(transposes << 19);
  uint64_t epoch_ = 0;
  int64_t evals_ = 0;
};

}  // namespace pz
