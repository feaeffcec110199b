// Best-first minimax with exploration. Each step descends to a leaf, evaluates all its children
// and backs up their minimax value. Wins, losses and draws are proven in the tree.
// A `Shared` search has several threads in one tree, with a lock in each node. It needs
// threads.hpp.
#pragma once

#include <cstdlib>
#include <new>
#include <type_traits>

#include "pocketzero/budget.hpp"
#include "pocketzero/net.hpp"
#ifndef POCKETZERO_BOT
#include "pocketzero/watch.hpp"
#endif

namespace pz {

struct Tuning {
  float c;     // The weight of the exploration term.
  float mean;  // A move's rank is this share of its mean value, and its minimax value for the rest.
  float trust;  // The move played has the highest minimax value + trust * ln(visits).
  int megabytes;
  int threads = 1;
};

template <class Game, class Net, bool Shared = false>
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
    Status status : 2;
    uint8_t prior : 6;  // Once it is visited: how close it looked to the best move, up to 63.
    Move move;
  };

  // What a descent reads of an edge, laid out so that one multiply_pairs scores eight of them.
  struct Appeal {
    int16_t rank;
    int16_t bonus;  // 512 * prior / sqrt(visits + 1), and half of that before the first visit.
  };

  // Its appeals, padded to whole vectors, and then its edges follow it in memory.
  struct alignas(32) Node {
    [[no_unique_address]] std::conditional_t<Net::incremental, Sums, std::false_type> sums;
    Game game;
    uint32_t visits;
    float mean;    // Of the values backed up through this node, for its mover.
    int16_t urge;  // 1024 * c * visits^(1/4), and less where the game looks decided.
    uint16_t count;
    int16_t value;  // The minimax value, for its mover.
    Status status;
    bool cut_short, can_draw, locked;

    Appeal* appeals() { return reinterpret_cast<Appeal*>(this + 1); }
    Edge* begin() { return reinterpret_cast<Edge*>(appeals() + (count + 7) / 8 * 8); }
    Edge* end() { return begin() + count; }
  };

  Search(const Net& net, Tuning tuning)
      : net_(net),
        tuning_(tuning),
        capacity_((size_t(tuning.megabytes) << 20) / sizeof(Cell) + 4 * piece * tuning.threads),
        cells_(new Cell[capacity_ + capacity_ / 8]) {
    if constexpr (requires { game_.exact_lead(); }) game_.exact_lead();  // It may fill a table.
  }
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
    if (root_.node && used_ > capacity_ / 2) prune(budget.deadline);
    evals_ = workers_[0].end = 0;
    if (!root_.node) root_.node = expand(workers_[0], nullptr, root_.move);
    while (fills_memory(budget)) prune(budget.deadline);
    Edge& best = *std::max_element(root().begin(), root().end(),
                                   [&](Edge& a, Edge& b) { return merit(a) < merit(b); });
    return {best.move, unit(root().value), root().status == proven, evals_};
  }

  Node& root() { return at(root_.node); }
  Node& node_of(const Edge& edge) { return at(edge.node); }
  static float unit(int value) { return std::clamp(value, -value_one, value_one) / 16384.f; }

  // How much the search wants to play one of the root's moves.
  float merit(const Edge& edge) {
    if (std::abs(edge.value) > value_one) return edge.value;
    float visits = edge.status ? root().visits : edge.visits;
    return unit(edge.value) + tuning_.trust * std::log(visits + 1);
  }

  // In the order in which they were expanded, by a search that is not shared.
  void each_node(auto visit) {
    for (size_t cell = 1; cell < used_; cell += cells(at(cell).count)) visit(at(cell));
  }

 private:
  // What one thread has to itself.
  struct alignas(128) Worker {
    typename Net::Recent recent[2];
    int64_t evals, left;  // When none are left, it reports its evaluations and looks at the clock.
    size_t used, end;     // Its piece of a shared memory.
    bool full;
#ifndef POCKETZERO_BOT
    size_t depth;  // Positions that repeat would make a descent endless.
#endif
  };

  // What a node tells its parent after some steps.
  struct Report {
    int steps;
    float sum, mean;  // Of the values backed up: in those steps, and in all.
    int16_t value;
    Status status;
  };

  struct alignas(32) Cell {
    char bytes[32];
  };
  static constexpr size_t cells(int edges) {
    return (sizeof(Node) + (edges + 7) / 8 * 32 + edges * sizeof(Edge) - 1) / sizeof(Cell) + 1;
  }
  static constexpr size_t largest = cells(Game::Moves::capacity);
  static constexpr size_t piece =
      4 * largest + 2048;  // Of the memory, that a thread takes at once.
  static constexpr bool narrow = Game::Moves::capacity <= 16;
  // In evaluations. Where there can be many moves, even a short list may have taken long to find.
  static constexpr int step_cost = std::max(8, Game::Moves::capacity / 8);
  static constexpr Appeal closed{INT16_MIN, 0};

  // A position that is reached twice shares one node, if the game can hash and compare positions.
  // Positions must never repeat within a game: where a board can, compare the ply too.
  // An edge that leads to it learns what changed there on its own next visit.
  // An entry of known_ has 32 bits of a hash, and then that position's node.
  static constexpr bool transposes = requires(Game game) { game.hash(); };

  Node& at(uint32_t cell) { return *reinterpret_cast<Node*>(cells_ + cell); }

  uint64_t hash_of(const auto& game) { return (game.hash() + epoch_) * 0x9e3779b97f4a7c15; }

  // Empties the memory. A new epoch changes every hash, so no old entry of known_ matches.
  void forget() {
    used_ = 1;
    epoch_ += 0xbf58476d1ce4e5b9;
  }

  // Searches until the budget is used, the root is settled or the memory is full.
  bool fills_memory(Budget budget) {
    auto work = [&](Worker& worker) {
      worker.full = false, worker.end = 0;
      for (bool settled = false;;) {
        const int64_t evals = __atomic_add_fetch(&evals_, worker.evals, __ATOMIC_RELAXED);
        worker.evals = 0;
        if (settled || evals >= budget.evals || now() > budget.deadline) return false;
        if (worker.full) return true;
        // This overshoots a deadline by a fiftieth of the search at most, or by 400 evaluations.
        worker.left = std::min(budget.evals - evals, 400 + evals / 50);
        settled = grow(worker, root(), INT32_MAX).status;
      }
    };
    if constexpr (Shared) return any_in_parallel(workers_, work);
    return work(workers_[0]);
  }

  // Takes up to `steps` steps below a node. A move with many visits gets half as many again in a
  // row, which costs no strength, and spares most of the way down from the root and back. In a
  // narrow tree that way costs more beside an expansion, and it gets as many again.
  Report grow(Worker& worker, Node& node, int steps) {
    if constexpr (Shared) lock(node);
    int taken = 0;
    float sum = 0;
    while (taken < steps && node.status == open && worker.left > 0) {
      const int index = select(node);
      Edge& link = node.begin()[index];
      Appeal& appeal = node.appeals()[index];
      uint32_t cell = link.node;
      if (!cell && !link.visits) link.prior = appeal.bonus >> 8;
      const int stride = narrow ? 2 + link.visits : 1 + link.visits / 2;
      const int share = cell ? std::min(steps - taken, stride) : 0;
      if constexpr (Shared) {  // Meanwhile the move looks worse, so that other threads spread out.
        appeal.rank = std::max(appeal.rank - value_one / 8, -win);
        unlock(node);
      }
      if (!cell) cell = expand(worker, &node, link.move);
      Node& child = at(cell);
      for (int line = 0; line < 3; ++line) __builtin_prefetch(child.appeals() + 16 * line);
#ifndef POCKETZERO_BOT
      heartbeat();
      require_an_end(++worker.depth);
#endif
      const Report below = grow(worker, child, share);
#ifndef POCKETZERO_BOT
      --worker.depth;
#endif
      if constexpr (Shared) lock(node);
      if (!link.node) link.node = cell;

      const int sign = 1 - 2 * (node.game.mover() ^ child.game.mover());
      if (!link.status && (link.value != sign * below.value || below.status)) {
        link.value = sign * below.value;
        link.status = below.status;
        summarise(node);
      }
      const float rank = link.value + tuning_.mean * (sign * value_one * below.mean - link.value);
      const int16_t bonus = 512 * link.prior / std::sqrt((link.visits += below.steps) + 1.f);
      appeal = link.status ? closed : Appeal{int16_t(rank), bonus};
      // Nobody walks into a known loss or past a better known draw, so neither enters a mean.
      float samples = link.status ? below.steps * unit(node.value) : sign * below.sum;
      if (node.can_draw) samples = std::max(samples, 0.f);
      count(node, below.steps, samples);
      taken += below.steps, sum += samples;
    }
    if (!taken) count(node, taken = 1, sum = unit(node.value));
    const Report report{taken, sum, node.mean, node.value, node.status};
    if constexpr (Shared) unlock(node);
    return report;
  }

  void count(Node& node, int steps, float sum) {
    const float visits = node.visits += steps;
    node.mean += (sum - steps * node.mean) / visits;
    // A float's bits are close to its logarithm, so a quarter of them is close to its fourth root.
    const float root = std::bit_cast<float>(std::bit_cast<int>(visits) / 4 + (381 << 21));
    node.urge = std::min(32767.f, tuning_.c * root * (1024 - 400 * node.mean * node.mean));
  }

  // Threads take the memory in pieces, and leave room for each other's last one.
  size_t allocate(Worker& worker, size_t size) {
    if constexpr (Shared) {
      if (worker.used + size > worker.end) {
        worker.used = __atomic_fetch_add(&used_, piece, __ATOMIC_RELAXED);
        worker.end = worker.used + piece;
        worker.full = worker.end + piece * tuning_.threads > capacity_;
      }
      return (worker.used += size) - size;
    }
    worker.full = used_ + 2 * largest > capacity_;
    return (used_ += size) - size;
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

  // A move that looks worse than the best by d gets about exp(-1.6 d) of its bonus.
  void set_priors(Node& node) {
    for (int i = 0; i < node.count; i += 8) {
      Ints appeals;
      std::memcpy(&appeals, node.appeals() + i, 32);
      Ints near = 256 - ((node.value - (appeals << 16 >> 16)) * 23 >> 12);
      near = near > 100 ? near : 100;
      near = near * near >> 8;
      appeals = (appeals & 0xffff) | ((appeals >> 16) * (near * near) & ~0xffff);
      std::memcpy(node.appeals() + i, &appeals, 32);
    }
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

  // A win of unknown length ranks below any of known length. The smallest loss is the best one,
  // since it leaves the opponent the least room for a mistake.
  static int16_t value_of_lead(int lead) {
    return 20000 * std::clamp(lead, -1, 1) + 20 * std::clamp(lead, -99, 99);
  }

  // Returns the node of the position after `last`, or of the root if there is no parent.
  __attribute__((flatten, noinline)) uint32_t expand(Worker& worker, const Node* parent,
                                                     const Move& last) {
    const Game game = parent ? after(parent->game, last) : game_;
    [[maybe_unused]] uint64_t hash = 0;
    if constexpr (transposes) {
      hash = hash_of(game);
      __builtin_prefetch(&known_[hash >> 47]);  // It arrives while the sums are worked out.
    }
    decltype(Node::sums) sums;
    if constexpr (Net::incremental)
      sums = parent ? net_.update(parent->sums, Net::prepare(parent->game), last, game)
                    : net_.sum(game);
    if constexpr (transposes) {
      const uint64_t known = __atomic_load_n(&known_[hash >> 47], __ATOMIC_ACQUIRE);
      if (known >> 32 == uint32_t(hash >> 13) && uint32_t(known) && at(known).game == game) {
        worker.left -= 8;
        return known;
      }
    }
    const auto moves = candidates(game);
    const uint32_t cell = allocate(worker, cells(moves.count));
    Node& node = *new (cells_ + cell) Node{
        sums, game, 0, 0, 0, uint16_t(moves.count), 0, open, moves.cut_short, false, false};
    for (int line = 16; line < 22; ++line) __builtin_prefetch(cells_ + cell + 2 * line, 1);
    worker.evals += moves.count;
    worker.left = worker.full ? 0 : worker.left - moves.count - step_cost;
    for (int i = 0; i < 8; ++i) node.appeals()[(moves.count - 1) / 8 * 8 + i] = closed;
    const auto from = Net::prepare(game);
    for (int i = 0; i < moves.count; ++i) {
      const Move& move = moves.items[i];
      const Game next = after(game, move);
      if constexpr (requires { next.exact_lead(); }) {
        if (const auto lead = next.over() ? std::nullopt : next.exact_lead()) {
          node.begin()[i] = {0, 0, value_of_lead(game.mover() ? -*lead : *lead), proven, 0, move};
          node.appeals()[i] = closed;
          continue;
        }
      }
      // Where there are few children, most are soon expanded.
      if constexpr (transposes && narrow) __builtin_prefetch(&known_[hash_of(next) >> 47]);
      const bool known = next.over() || moves.wins_in;
      int16_t value;
      if (known)
        value = next.over() ? win * result_for(next, game.mover()) : win - moves.wins_in;
      else if constexpr (Net::incremental)
        value = net_.value(net_.update(node.sums, from, move, next), next);
      else
        value = net_.value(net_.sum_from(worker.recent[next.mover()], next), next);
      if (!known && next.mover() != game.mover()) value = -value;
      node.begin()[i] = {0, 0, value, known ? proven : open, 0, move};
      node.appeals()[i] = known ? closed : Appeal{value, 16000};
    }
    summarise(node);
    set_priors(node);
    if constexpr (transposes)
      __atomic_store_n(&known_[hash >> 47], hash >> 13 << 32 | cell, __ATOMIC_RELEASE);
    return cell;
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
  Game game_{};
  Edge root_{};
  std::vector<uint64_t> known_ = std::vector<uint64_t>(transposes << 17);
  uint64_t epoch_ = 0;
  std::vector<Worker> workers_ = std::vector<Worker>(Shared ? tuning_.threads : 1);
  alignas(128) int64_t evals_ = 0;
};

}  // namespace pz
