// The C interface of a search on several threads. See engine/nets/network.py.
#include "player.hpp"
#include "pocketzero/search.hpp"
#include "pocketzero/search/many_threads.hpp"

namespace pz::bound {

using Net = pz::Net<Game, Inputs, FIRST, SECOND>;

EXPORT Player* pz_shared_player(const Net* net, const tree::Tuning* tuning) {
  return guarded(
      [&] { return new PlayerOf<tree::Search<Game, Net, tree::ManyThreads>>(*net, *tuning); });
}

}  // namespace pz::bound
