// The C interface of nets of one shape, FIRST and SECOND units on `Inputs`. See
// engine/nets/network.py.
#include "player.hpp"
#include "pocketzero/search.hpp"
#include "records.hpp"

namespace pz::bound {

using Net = pz::Net<Game, Inputs, FIRST, SECOND>;
using Search = tree::Search<Game, Net>;
using tree::Tuning;

EXPORT Net* pz_net_load(const int16_t* numbers) {
  Net* net = new Net();
  net->load([&] { return *numbers++; });
  return net;
}

EXPORT void pz_net_free(Net* net) { delete net; }

EXPORT void pz_first_layer(const Net* net, int16_t* weights) {
  for (int64_t input = 0; input < Inputs::size; ++input)
    std::memcpy(weights + input * FIRST, &net->rows[input], FIRST * sizeof *weights);
}

EXPORT void pz_values(const Net* net, const char* states, int64_t count, int16_t* values) {
  guarded([&] {
    for (int64_t i = 0; i < count; ++i) {
      heartbeat();
      const Game game = load_game(states, i);
      values[i] = net->value(net->sum(game), game);
    }
  });
}

// For each root, `each` random positions among those that a short search from it evaluates.
// The root stands in for one whose result is known.
EXPORT void pz_visited(const Net* net, const Tuning* tuning, const char* roots, int64_t count,
                       int each, uint64_t seed, char* visited) {
  guarded([&] {
    Search search(*net, *tuning);
    Random random(seed);
    std::vector<Search::Node*> nodes;
    for (int64_t i = 0; i < count; ++i) {
      const Game root = load_game(roots, i);
      search.reset(root);
      search.think({4 * each, INFINITY});
      nodes.clear();
      search.each_node([&](Search::Node& node) { nodes.push_back(&node); });
      for (int k = 0; k < each; ++k) {
        Search::Node& node = *nodes[random.below(nodes.size())];
        const Game next = after(node.game, node.begin()[random.below(node.count)].move);
        store_game(next.over() || in_table(next) ? root : next, visited, i * each + k);
      }
    }
  });
}

EXPORT Player* pz_net_player(const Net* net, const Tuning* tuning) {
  return guarded([&] { return new PlayerOf<Search>(*net, *tuning); });
}

EXPORT void pz_self_play(const Net* net, const Tuning* tuning, const SelfPlayStyle* style,
                         uint64_t seed, int64_t positions, double seconds, Emit emit) {
  const Records records = guarded([&] {
    Search search(*net, *tuning);
    SelfPlay<Game, Search> games(search, *style, seed);
    return record_games(positions, seconds, [&](Records& kept) { games.play_family(kept); });
  });
  emit_columns(records, emit);
}

}  // namespace pz::bound
