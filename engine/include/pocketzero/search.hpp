// Best-first minimax with exploration. Each step descends to a leaf, evaluates all its children
// and backs up their minimax value. Wins, losses and draws are proven in the tree.
//
// search/ has the parts: the nodes, their memory, the transposition table, selection and backup,
// the correction of the net's values, and the policies for one thread and for many.
#pragma once

#include <new>
#include <type_traits>

#include "pocketzero/budget.hpp"
#include "pocketzero/search/correction.hpp"
#include "pocketzero/search/one_thread.hpp"
#include "pocketzero/search/selection.hpp"
#include "pocketzero/search/table.hpp"
#ifndef POCKETZERO_BOT
#include "pocketzero/watch.hpp"
#endif

namespace pz::tree {

// A worker looks at the clock after this many evaluations, and a share of those so far. That is
// also by how much a search can overshoot its deadline.
inline constexpr int least_between_looks = 400;
inline constexpr int share_between_looks = 50;
inline constexpr int transposition_cost = 8;  // In evaluations.
inline constexpr int most_narrow_moves = 16;

// The fields are those of Tuning in engine/definition/settings.py, in their order.
struct Tuning {
  float c;     // The weight of the exploration term.
  float mean;  // A move's rank is this share of its mean value, and its minimax value for the rest.
  float trust;       // The move played has the highest minimax value + trust * ln(visits + 1).
  float correction;  // A new move's value gets this share of the net's mean error on its pattern.
  float blend;  // A new node's value is this share of the net's own, and its best move's for the
                // rest.
  int megabytes;
  int threads = 1;
};

template <class Game, class Net, class Threads = OneThread>
class Search {
 public:
  using Settings = Tuning;
  using Move = typename Game::Move;
  using Sums = std::conditional_t<Net::incremental, typename Net::Sums, std::false_type>;
  // A move's pattern is what the game says, or else the inputs that the move adds.
  static constexpr bool has_patterns =
      Net::incremental || requires(Game game, Move move) { game.move_pattern(move); };
  using Node = tree::Node<Game, Sums, std::conditional_t<has_patterns, Guess, std::false_type>>;
  using Link = typename Node::Link;

  Search(const Net& net, Tuning tuning)
      : net_(net), tuning_(tuning), store_(tuning.megabytes, tuning.threads) {
    if constexpr (requires { game_.exact_lead(); }) game_.exact_lead();  // It may fill a table.
  }

  void reset(const Game& game) {
    game_ = game;
    drop_tree();
    if (corrects())
      for (Worker& worker : workers_) std::memset(&worker.errors, 0, sizeof worker.errors);
  }

  // Plays a move, and keeps what is known about the position after it.
  void advance(const Move& move) {
    game_.play(move);
    if (root_.node)
      for (Link& edge : root())
        if (edge.move == move && edge.node) {
          root_ = edge;
          return;
        }
    drop_tree();
  }

  Thought<Move> think(Budget budget) {
    if (root_.node && store_.used > store_.capacity / 2) prune(budget);
    evals_ = 0;
    if (corrects())
      for (Worker& worker : workers_) worker.errors.fade();
    workers_[0].claim.end = 0;
    if (!root_.node) root_.node = expand(workers_[0], nullptr, root_.move, 0);
    while (Threads::any(workers_, [&](Worker& worker) { return fills_memory(worker, budget); }))
      prune(budget);
    Link& best = *std::max_element(root().begin(), root().end(),
                                   [&](Link& a, Link& b) { return merit(a) < merit(b); });
    return {best.move, unit(root().value), root().status == proven, evals_};
  }

  // Visits each of the root's moves with its merit.
  void each_choice(auto visit) {
    for (const Link& edge : root()) visit(edge.move, merit(edge));
  }

  // Returns how much the search wants to play one of the root's moves.
  float merit(const Link& edge) {
    if (std::abs(edge.value) > value_one) return edge.value;
    const float visits = edge.status ? root().visits : edge.visits;
    return unit(edge.value) + tuning_.trust * std::log(visits + 1);
  }

  Node& root() { return store_.at(root_.node); }
#ifndef POCKETZERO_BOT
  Node& node_of(const Link& edge) { return store_.at(edge.node); }
  void each_node(auto visit) { store_.each_node(visit); }

  // Returns the blend of a move's minimax and mean values, which is steadier than either.
  float estimate(const Link& edge) {
    if (edge.status || !edge.node) return unit(edge.value);
    const Node& child = node_of(edge);
    const float mean = child.game.mover() == root().game.mover() ? child.mean : -child.mean;
    return std::lerp(unit(edge.value), mean, tuning_.mean);
  }

  // Has the next thought take a move for lost, so that it finds the best of the others.
  void exclude(const Move& move) {
    think({0, INFINITY});  // It expands the root.
    for (int i = 0; i < root().count; ++i) {
      Link& edge = root().begin()[i];
      if (!(edge.move == move)) continue;
      edge.value = -win_now;
      edge.status = proven;
      root().scores()[i] = closed;
    }
    root().can_draw = false;
    back_up(root());
  }
#endif

 private:
  // What one thread has to itself.
  struct alignas(128) Worker {
    typename Net::Recent recent[2];
    int64_t evals, left;  // When none are left, it reports its evaluations and looks at the clock.
    Claim claim;
    Corrections errors;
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

  static constexpr bool transposes = requires(Game game) { game.hash(); };
  static constexpr bool narrow = Node::most_edges <= most_narrow_moves;
  // In evaluations. Where there can be many moves, even a short list may have taken long to find.
  static constexpr int expansion_cost = std::max(8, Node::most_edges / 8);

  bool corrects() const { return has_patterns && tuning_.correction; }

  void drop_tree() {
    store_.used = 1;
    table_.clear();
    root_ = {};
  }

  void prune(Budget budget) {
    table_.clear();
    store_.prune(root_, budget.deadline - now());
  }

  // Searches until the budget is used or the root is settled, or returns true at a full memory.
  bool fills_memory(Worker& worker, Budget budget) {
    worker.claim = {};
    for (bool settled = false;;) {
      const int64_t evals = __atomic_add_fetch(&evals_, worker.evals, __ATOMIC_RELAXED);
      worker.evals = 0;
      if (settled || evals >= budget.evals || now() > budget.deadline) return false;
      if (worker.claim.full) return true;
      worker.left =
          std::min(budget.evals - evals, least_between_looks + evals / share_between_looks);
      settled = grow(worker, root(), INT32_MAX).status;
    }
  }

  // Takes up to `steps` steps below a node.
  Report grow(Worker& worker, Node& node, int steps) {
    Threads::lock(node);
    int taken = 0;
    float sum = 0;
    while (taken < steps && node.status == open && worker.left > 0) {
      // Step 1: select an edge. One with many visits gets half as many again in a row, which costs
      // no strength, and spares most of the way down from the root and back. In a narrow tree that
      // way costs more beside an expansion, and it gets as many again.
      const int index = select(node);
      Link& edge = node.begin()[index];
      Score& score = node.scores()[index];
      uint32_t cell = edge.node;
      if (!cell && !edge.visits) edge.prior = score.bonus >> prior_shift;
      const int stride = narrow ? 2 + edge.visits : 1 + edge.visits / 2;
      const int share = cell ? std::min(steps - taken, stride) : 0;

      // Step 2: expand its node, or search below it.
      const int expected = edge.value;
      Threads::descend(node, score);
      if (!cell) cell = expand(worker, &node, edge.move, expected);
      Node& child = store_.at(cell);
      for (int line = 0; line < 3; ++line) __builtin_prefetch(child.scores() + 16 * line);
#ifndef POCKETZERO_BOT
      heartbeat();
      require_an_end(++worker.depth);
#endif
      const Report below = grow(worker, child, share);
#ifndef POCKETZERO_BOT
      --worker.depth;
#endif
      Threads::lock(node);
      if (!edge.node) edge.node = cell;

      // Step 3: back up its minimax value.
      const int sign = 1 - 2 * (node.game.mover() ^ child.game.mover());
      if (!edge.status && (edge.value != sign * below.value || below.status)) {
        edge.value = sign * below.value;
        edge.status = below.status;
        back_up(node);
      }
      edge.visits += below.steps;
      score = score_of(edge, sign * below.mean, tuning_.mean);
      if constexpr (has_patterns)
        if (corrects() && edge.visits >= least_telling_visits) {
          const float mean = edge.status ? unit(edge.value) : sign * below.mean;
          const float found = (unit(edge.value) + mean) / 2;
          worker.errors.learn(edge.guess, found, below.steps, tuning_.correction);
        }

      // Step 4: back up its mean. Nobody walks into a known loss or past a better known draw, so
      // neither enters one.
      float samples = edge.status ? below.steps * unit(node.value) : sign * below.sum;
      if (node.can_draw) samples = std::max(samples, 0.f);
      add_visits(node, below.steps, samples, tuning_.c);
      taken += below.steps;
      sum += samples;
    }
    if (!taken) {  // A new or a settled node counts its own value once.
      taken = 1;
      sum = unit(node.value);
      add_visits(node, taken, sum, tuning_.c);
    }
    const Report report{taken, sum, node.mean, node.value, node.status};
    Threads::unlock(node);
    return report;
  }

  // Returns the cell of the position after `last`, or of the root if there is no parent.
  // `expected` is that move's value so far.
  __attribute__((flatten, noinline)) uint32_t expand(Worker& worker, const Node* parent,
                                                     const Move& last, int expected) {
    const Game game = parent ? after(parent->game, last) : game_;
    [[maybe_unused]] uint64_t key = 0;
    if constexpr (transposes) {
      key = table_.key(game.hash());
      table_.prefetch(key);  // It arrives while the sums are worked out.
    }
    Sums sums;
    [[maybe_unused]] uint32_t pattern = 0;
    if constexpr (Net::incremental)
      sums = parent ? net_.update(parent->sums, Net::prepare(parent->game), last, game, pattern)
                    : net_.sum(game);
    if constexpr (transposes) {
      const uint32_t known = table_.find(key);
      if (known && store_.at(known).game == game) {
        worker.left -= transposition_cost;
        return known;
      }
    }
    const auto moves = candidates(game);
    const uint32_t cell =
        Threads::allocate(store_, worker.claim, store_.cells_for(moves.count), tuning_.threads);
    Node& node = *new (store_.cell(cell)) Node{
        sums, game, 0, 0, 0, uint16_t(moves.count), 0, open, moves.cut_short, false, false};
    // The memory that the next few nodes will take.
    for (int line = 16; line < 22; ++line) __builtin_prefetch(store_.cell(cell + 2 * line), 1);
    worker.evals += moves.count;
    worker.left = worker.claim.full ? 0 : worker.left - moves.count - expansion_cost;
    evaluate_children(worker, node, game, moves);
    back_up(node);
    set_priors(node);
    // The highest of many noisy values is too high, so the net's value for this position counts
    // too, until the node is searched further.
    if (parent && !node.status && !node.can_draw) {
      const int own = game.mover() == parent->game.mover() ? expected : -expected;
      node.value += tuning_.blend * (own - node.value);
    }
    if constexpr (transposes) table_.add(key, cell);
    return cell;
  }

  // Fills a new node's edges and scores.
  void evaluate_children([[maybe_unused]] Worker& worker, Node& node, const Game& game,
                         const auto& moves) {
    const int last_vector = Node::padded(moves.count) - scores_a_vector;
    for (int i = 0; i < scores_a_vector; ++i) node.scores()[last_vector + i] = closed;
    const auto from = Net::prepare(game);
    for (int i = 0; i < moves.count; ++i) {
      const Move& move = moves.items[i];
      const Game next = after(game, move);
      if constexpr (requires { next.exact_lead(); }) {
        if (const auto lead = next.over() ? std::nullopt : next.exact_lead()) {
          node.begin()[i] = {0,    0, value_of_lead(game.mover() ? -*lead : *lead), proven, 0,
                             move, {}};
          node.scores()[i] = closed;
          continue;
        }
      }
      // Where there are few children, most are soon expanded.
      if constexpr (transposes && narrow) table_.prefetch(table_.key(next.hash()));
      const bool known = next.over() || moves.wins_in;
      int16_t value;
      [[maybe_unused]] uint32_t pattern = 0;
      if (known)
        value = next.over() ? win_now * result_for(next, game.mover()) : win_now - moves.wins_in;
      else if constexpr (Net::incremental)
        value = net_.value(net_.update(node.sums, from, move, next, pattern), next);
      else
        value = net_.value(net_.sum_from(worker.recent[next.mover()], next), next);
      if (!known && next.mover() != game.mover()) value = -value;
      decltype(Link::guess) guess{};
      if constexpr (has_patterns)
        if (corrects() && !known) {
          if constexpr (requires { game.move_pattern(move); }) pattern = game.move_pattern(move);
          guess = Guess::of(value, pattern, game.mover());
          value = worker.errors.corrected(guess);
        }
      node.begin()[i] = {0, 0, value, known ? proven : open, 0, move, guess};
      node.scores()[i] = known ? closed : Score{value, unvisited_bonus};
    }
  }

  const Net& net_;
  Tuning tuning_;
  Store<Node> store_;
  Table table_{transposes};
  Game game_{};
  Link root_{};
  std::vector<Worker> workers_ = std::vector<Worker>(tuning_.threads);
  alignas(128) int64_t evals_ = 0;
};

}  // namespace pz::tree
