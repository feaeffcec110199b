// The baseline opponent: Monte Carlo tree search with a solver and tree reuse, and no net.
#pragma once

#include <cmath>
#include <span>

#include "pocketzero/budget.hpp"
#include "pocketzero/game.hpp"
#include "pocketzero/watch.hpp"

namespace pz {

template <class Game>
const typename Game::Move* winning_move(const Game& game, const typename Game::Moves& moves) {
  for (const auto& move : moves) {
    const Game next = after(game, move);
    if (next.over() && result_for(next, game.mover()) > 0) return &move;
  }
  return nullptr;
}

// A random move that takes a win if there is one, and otherwise tries not to hand one over.
// A game's quiet() says that there is no need to look.
template <class Game>
typename Game::Move playout_move(const Game& game, Random& random) {
  auto moves = game.moves();
  if constexpr (requires { game.quiet(); })
    if (game.quiet()) return random.pick(moves);
  if (const auto* move = winning_move(game, moves)) return *move;
  while (moves.count > 1) {
    auto& move = moves.items[random.below(moves.count)];
    const Game next = after(game, move);
    const bool loses = next.over()
                           ? result_for(next, game.mover()) < 0
                           : next.mover() != game.mover() && winning_move(next, next.moves());
    if (!loses) return move;
    move = moves.items[--moves.count];
  }
  return moves.items[0];
}

template <class Game>
class Mcts {
 public:
  using Move = typename Game::Move;

  Mcts(float exploration, uint64_t seed) : exploration_(exploration), random_(seed) {
    nodes_.reserve(capacity);
  }

  void reset(const Game& game) {
    game_ = game;
    root_ = 0;
    nodes_.assign(1, Node{});
  }

  void advance(const Move& move) {
    game_.play(move);
    for (Node& child : children(nodes_[root_]))
      if (child.move == move && child.count) {
        root_ = &child - nodes_.data();
        return;
      }
    reset(game_);
  }

  Thought<Move> think(Budget budget) {
    if (nodes_.size() > capacity / 2) drop_all_above_root();
    Node& root = nodes_[root_];
    if (!root.count) expand(root, game_);
    int64_t playouts = 0;
    for (; !root.proven && playouts < budget.evals; ++playouts) {
      if (playouts % 4 == 0 && now() > budget.deadline) break;
      heartbeat();
      visit(root, game_);
    }
    const int seat = game_.mover();
    // A known draw is played unless the most visited open move promises more.
    auto merit = [&](const Node& child) {
      if (!child.proven) return child.visits + 0.5 * value(child, seat);
      return value(child, seat) ? 1e12 * value(child, seat) : -1.0;
    };
    const Node* choice = &nodes_[root.first];
    for (const Node& child : children(root))
      if (merit(child) > merit(*choice)) choice = &child;
    for (const Node& child : children(root))
      if (child.proven && !child.result && value(*choice, seat) < 0) choice = &child;
    return {choice->move, value(root.proven ? root : *choice, seat), root.proven, playouts};
  }

 private:
  // Results are for seat 0.
  struct Node {
    int32_t total;
    uint32_t visits, first;
    uint16_t count;
    int8_t result;
    bool proven, cut_short, can_draw;
    Move move;
  };

  static constexpr size_t capacity = (160 << 20) / sizeof(Node);

  std::span<Node> children(const Node& node) { return {nodes_.data() + node.first, node.count}; }

  static float value(const Node& node, int seat) {
    const float value = node.proven ? node.result : node.total / std::max(1.f, 1.f * node.visits);
    return seat ? -value : value;
  }

  int visit(Node& node, const Game& game) {
    if (!node.proven && !node.count && node.visits &&
        nodes_.size() + Game::Moves::capacity <= capacity)
      expand(node, game);
    int result = node.result;
    if (!node.proven && !node.count) {
      result = playout(game);
    } else if (!node.proven) {
      Node& child = select(node, game.mover());
      result = visit(child, after(game, child.move));
      if (child.proven) solve(node, game.mover());
      // Open moves are searched on, but a mover with a known draw would not play a worse one.
      if (node.can_draw && value(child, game.mover()) < 0) result = 0;
    }
    ++node.visits;
    node.total += result;
    return result;
  }

  Node& select(const Node& node, int seat) {
    const float exploration = exploration_ * std::sqrt(std::log(node.visits + 1.f));
    Node* best = &nodes_[node.first];
    float best_score = -2;
    for (Node& child : children(node)) {
      if (child.proven) continue;
      if (!child.visits) return child;
      const float score = value(child, seat) + exploration / std::sqrt(1.f * child.visits);
      if (score > best_score) {
        best_score = score;
        best = &child;
      }
    }
    return *best;
  }

  void expand(Node& node, const Game& game) {
    auto moves = candidates(game);
    node.first = nodes_.size();
    node.count = moves.count;
    node.cut_short = moves.cut_short;
    while (moves.count) {  // In random order, since unvisited children are tried first to last.
      Move& move = moves.items[random_.below(moves.count)];
      const Game next = after(game, move);
      const int8_t result = next.over() ? next.result() : moves.wins_in ? 1 - 2 * game.mover() : 0;
      nodes_.push_back({0, 0, 0, 0, result, next.over() || moves.wins_in, false, false, move});
      move = moves.items[--moves.count];
    }
    solve(node, game.mover());
  }

  void solve(Node& node, int seat) {
    int best = -1;
    bool complete = !node.cut_short;
    for (const Node& child : children(node)) {
      if (child.proven) best = std::max(best, seat ? -child.result : child.result);
      complete &= child.proven;
    }
    node.can_draw = best == 0;
    node.proven = complete || best > 0;
    if (node.proven) node.result = seat ? -best : best;
  }

  __attribute__((flatten)) int playout(Game game) {
    for (size_t plies = 0; !game.over(); ++plies) {
      require_an_end(plies);
      if constexpr (requires { game.playout_move(random_); }) {
        game.play(game.playout_move(random_));
      } else if constexpr (requires { game.candidates(); }) {
        const auto moves = game.candidates();
        if (moves.wins_in) return 1 - 2 * game.mover();
        game.play(random_.pick(moves));
      } else {
        game.play(playout_move(game, random_));
      }
    }
    return game.result();
  }

  void drop_all_above_root() {
    std::vector<Node> kept{nodes_[root_]};
    kept.reserve(capacity);
    for (size_t i = 0; i < kept.size(); ++i) {
      const auto below = children(kept[i]);
      kept[i].first = kept.size();
      kept.insert(kept.end(), below.begin(), below.end());
    }
    nodes_.swap(kept);
    root_ = 0;
  }

  float exploration_;
  Random random_;
  Game game_;
  std::vector<Node> nodes_;  // Never grows past its reserve, so references stay valid.
  size_t root_ = 0;
};

}  // namespace pz
