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
    int16_t value, rank;
    uint16_t bonus;  // 65535 / sqrt(visits + 1)
    Status status;
    Move move;
  };

  // Its edges follow it in memory, so that one step of a descent reads one stretch.
  struct Node {
    [[no_unique_address]] std::conditional_t<Net::incremental, Sums, std::false_type> sums;
    Game game;
    uint32_t visits;
    float mean;  // Of the values backed up through this node, for its mover.
    int urge;    // c * sqrt(ln visits), on the scale of values.
    uint16_t count;
    bool cut_short, can_draw, closed;  // Closed: not open, whatever an edge to it says.

    Edge* begin() { return reinterpret_cast<Edge*>(this + 1); }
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
    summarise(root_, game_.mover());
    for (int64_t look = 0; root_.status == open && evals_ < budget.evals;) {
      if (evals_ >= look) {
        if (now() > budget.deadline) break;
        look = evals_ + 256;
      }
      if (used_ + largest > capacity_) prune(budget.deadline);
      grow();
    }
    Edge& best = *std::max_element(root().begin(), root().end(),
                                   [&](Edge& a, Edge& b) { return merit(a) < merit(b); });
    return {best.move, unit(root_.value), root_.status == proven, evals_};
  }

  Node& root() { return at(root_.node); }

  // How much the search wants to play one of the root's moves.
  float merit(const Edge& edge) {
    if (std::abs(edge.value) > value_one) return edge.value;
    float visits = edge.status ? root().visits : edge.visits;
    return unit(edge.value) + tuning_.trust * std::log(visits + 1);
  }

 private:
  struct alignas(Node) Cell {
    char bytes[alignof(Node)];
  };
  static constexpr size_t cells(int edges) {
    return (sizeof(Node) + edges * sizeof(Edge) - 1) / sizeof(Cell) + 1;
  }
  static constexpr size_t largest = cells(Game::Moves::capacity);
  static_assert(Game::Moves::capacity < 65536, "a position can list at most 65,535 moves");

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
    for (; edge->node && !at(edge->node).closed; edge = &select(*parent)) {
      path_.push_back(edge);
      parent = &at(edge->node);
    }
    if (!edge->node) expand(*edge, parent);
    float sample = 0;  // The value that goes into the means, for seat 0.
    for (bool fresh = true;; path_.pop_back()) {
      Node& node = at(edge->node);
      int mover = node.game.mover();
      int seat = path_.empty() ? mover : at(path_.back()->node).game.mover();
      float best = summarise(*edge, seat);
      // Nobody walks into a known loss or past a better known draw, so neither enters a mean.
      float own = fresh ? best : mover ? -sample : sample;
      if (node.can_draw) own = std::max(own, 0.f);
      sample = mover ? -own : own;
      fresh = edge->status != open;

      float visits = ++node.visits;
      node.mean += (own - node.mean) / visits;
      // A float's bits are close to its binary logarithm, in units of 2^-23 and offset by 127.
      float logarithm = (std::bit_cast<int>(visits + 1) - (127 << 23)) * 8.26e-8f;
      node.urge = tuning_.c * value_one * std::sqrt(logarithm);
      int rank = (best + tuning_.mean * (node.mean - best)) * value_one;
      edge->rank = fresh ? INT16_MIN : seat == mover ? rank : -rank;
      edge->bonus = fresh ? 0 : 65535 / std::sqrt(++edge->visits + 1.f);
      if (path_.empty()) return;
      edge = path_.back();
    }
  }

  Edge& select(Node& node) {
    long long best = INT64_MIN;  // The index rides in the low bits, so that no branch is needed.
    for (int i = 0; i < node.count; ++i) {
      Edge& edge = node.begin()[i];
      best = std::max(best, (edge.rank * 65536LL + int64_t(node.urge) * edge.bonus) << 16 | i);
    }
    return node.begin()[best & 65535];
  }

  // Sets an edge's value for `seat` and its status from the node that it leads to.
  // Returns the value for that node's own mover.
  float summarise(Edge& edge, int seat) {
    Node& node = at(edge.node);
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
    edge.value = seat == node.game.mover() ? best : -best;
    edge.status = Status(status);
    node.closed = status;
    return unit(best);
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
    Node& node = *new (cells_ + used_) Node{{}, game, 0, 0, 0, 0, moves.cut_short, false, false};
    edge.node = used_;
    used_ += cells(node.count = moves.count);
    evals_ += moves.count;
    if constexpr (Net::incremental)
      node.sums = parent ? net_.update(parent->sums, parent->game, edge.move) : net_.sum(game);
    Edge* child = node.begin();
    for (const Move& move : moves) {
      const Game next = after(game, move);
      if (next.over()) {
        *child++ = {0,      0,   int16_t(win * result_for(next, game.mover())), INT16_MIN, 0,
                    proven, move};
        continue;
      }
      int16_t value;
      if constexpr (Net::incremental)
        value = net_.value(net_.update(node.sums, game, move), next);
      else
        value = net_.value(net_.sum(next), next);
      if (next.mover() != game.mover()) value = -value;
      *child++ = {0, 0, value, value, 65535, open, move};
    }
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
  std::vector<Edge*> path_;
  std::vector<Known> known_ = std::vector<Known>(transposes << 19);
  uint64_t epoch_ = 0;
  int64_t evals_ = 0;
};

}  // namespace pz
