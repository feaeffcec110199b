// The C interface of nets of one shape, FIRST and SECOND units on `Inputs`. See engine/network.py.
#include "player.hpp"
#include "records.hpp"

namespace pz::bound {

using Net = pz::Net<Game, Inputs, FIRST, SECOND>;

EXPORT Net* pz_net_load(const int16_t* numbers) {
  Net* net = new Net();
  net->load([&] { return *numbers++; });
  return net;
}

EXPORT void pz_net_free(Net* net) { delete net; }

EXPORT void pz_values(const Net* net, const char* states, int64_t count, int16_t* values) {
  for (int64_t i = 0; i < count; ++i) {
    const Game game = load_game(states, i);
    values[i] = net->value(net->sum(game), game);
  }
}

EXPORT Player* pz_net_player(const Net* net, const Tuning* tuning) {
  return new PlayerOf<Search<Game, Net>>(*net, *tuning);
}

EXPORT void pz_self_play(const Net* net, const Tuning* tuning, const SelfPlayStyle* style,
                         uint64_t seed, int64_t positions, double seconds, Emit emit) {
  SelfPlay<Game, Net> games(*net, *tuning, *style, seed);
  record_games(positions, seconds, emit, [&](Records& records) { games.play_family(records); });
}

}  // namespace pz::bound
