// The C interface of a search on several threads. See engine/network.py.
#include "player.hpp"
#include "pocketzero/search.hpp"
#include "pocketzero/threads.hpp"

namespace pz::bound {

using Net = pz::Net<Game, Inputs, FIRST, SECOND>;

EXPORT Player* pz_shared_player(const Net* net, const Tuning* tuning) {
  return guarded([&] { return new PlayerOf<Search<Game, Net, true>>(*net, *tuning); });
}

}  // namespace pz::bound
