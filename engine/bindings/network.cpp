// The C interface of nets of one shape, FIRST and SECOND units on `Inputs`. See engine/network.py.
#include "player.hpp"
#include "pocketzero/selfplay.hpp"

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

// Plays until `positions` are searched or `seconds` are over, then hands each column to `emit`.
EXPORT void pz_self_play(const Net* net, const Tuning* tuning, const SelfPlayStyle* style,
                         uint64_t seed, int64_t positions, double seconds,
                         void (*emit)(const void*, int64_t)) {
  const double deadline = now() + seconds;
  SelfPlay<Game, Net> games(*net, *tuning, *style, seed);
  Records records;
  do games.play_family(records);
  while (records.positions < positions && now() < deadline);
  auto emit_all = [&](const auto&... column) {
    (emit(column.data(), column.size() * sizeof column[0]), ...);
  };
  emit_all(records.setups.offsets, records.setups.bytes, records.offsets, records.first_plies,
           records.results, records.moves.offsets, records.moves.bytes, records.values,
           records.random);
}

}  // namespace pz::bound
