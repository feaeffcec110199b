// The C interface of one input set, `Inputs`. See engine/nets/inputs.py.
#include "common.hpp"

namespace pz::bound {

static_assert(InputSetContract<Inputs>::holds);

EXPORT void pz_describe(int32_t* facts) {
  facts[0] = Inputs::size;
  facts[1] = Inputs::max_active;
  facts[2] = Inputs::heads;
  facts[3] = symmetries<Game>();
}

// Writes max_active indices for each position, padded with Inputs::size.
// Returns false at a position whose inputs or head are out of range.
EXPORT bool pz_encode(const char* states, const uint8_t* images, int64_t count, int32_t* active,
                      int64_t* heads) {
  return guarded([&] {
    for (int64_t i = 0; i < count; ++i, active += Inputs::max_active) {
      heartbeat();
      const Game game = image(load_game(states, i), images[i]);
      int used = 0;
      Inputs::encode(game, [&](int input) {
        if (used < Inputs::max_active) active[used] = input;
        ++used;
      });
      heads[i] = head<Inputs>(game);
      if (used > Inputs::max_active || heads[i] < 0 || heads[i] >= Inputs::heads) return false;
      uint32_t highest = 0;
      for (int slot = 0; slot < used; ++slot) highest = std::max<uint32_t>(highest, active[slot]);
      if (highest >= uint32_t(Inputs::size)) return false;
      std::fill(active + used, active + Inputs::max_active, Inputs::size);
    }
    return true;
  });
}

}  // namespace pz::bound
