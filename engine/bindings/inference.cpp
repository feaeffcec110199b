// The evaluations of some searches again, with no tree around them. See engine/bench/baselines.py.
#include "common.hpp"
#include "pocketzero/search.hpp"

namespace pz::bound {

using Net = pz::Net<Game, Inputs, FIRST, SECOND>;

// All that a search works out for a node before it evaluates the children is ready here.
struct Expansions {
  struct Parent {
    Net::Sums sums;
    Game game;
    int count;
  };
  std::vector<Parent> parents;
  std::vector<Game::Move> moves;
};

// `counts` receives the nodes and the evaluations.
EXPORT Expansions* pz_record(const Net* net, const tree::Tuning* tuning, const char* states,
                             int count, int64_t evals, int64_t* counts) {
  return guarded([&] {
    auto* work = new Expansions;
    tree::Search<Game, Net> search(*net, *tuning);
    for (int i = 0; i < count; ++i) {
      search.reset(load_game(states, i));
      search.think({evals, INFINITY});
      search.each_node([&](auto& node) {
        work->parents.push_back({net->sum(node.game), node.game, node.count});
        for (const auto& edge : node) work->moves.push_back(edge.move);
      });
    }
    counts[0] = work->parents.size();
    counts[1] = work->moves.size();
    return work;
  });
}

EXPORT void pz_forget(Expansions* work) { delete work; }

// Returns the sum of the values, so that none can be optimised away.
template <class N>
__attribute__((flatten)) int64_t infer(const N& net, const Expansions& work) {
  int64_t total = 0;
  [[maybe_unused]] typename N::Recent recent[2]{};
  [[maybe_unused]] uint32_t pattern = 0;
  const Game::Move* move = work.moves.data();
  for (const auto& [sums, game, count] : work.parents) {
    [[maybe_unused]] const auto from = N::prepare(game);
    for (int i = 0; i < count; ++i, ++move) {
      const Game next = after(game, *move);
      if (next.over()) continue;
      if constexpr (N::incremental)
        total += net.value(net.update(sums, from, *move, next, pattern), next);
      else
        total += net.value(net.sum_from(recent[next.mover()], next), next);
    }
  }
  return total;
}

EXPORT int64_t pz_infer(const Net* net, const Expansions* work) {
  return guarded([&] { return infer(*net, *work); });
}

// Stores every `stride`th position that is evaluated, and returns how many that makes.
EXPORT int64_t pz_children(const Expansions* work, int64_t stride, char* states) {
  return guarded([&] {
    int64_t index = 0, stored = 0;
    for (const auto& parent : work->parents)
      for (int i = 0; i < parent.count; ++i, ++index) {
        const Game next = after(parent.game, work->moves[index]);
        if (index % stride == 0 && !next.over()) store_game(next, states, stored++);
      }
    return stored;
  });
}

}  // namespace pz::bound
