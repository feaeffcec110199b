// The C interface of one input set, `Inputs`. See engine/nets/inputs.py.
#include "common.hpp"

namespace pz::bound {

static_assert(InputSetContract<Inputs>::holds);

// Calls `visit` with the input set, if that has pattern tables.
template <class I = Inputs>
void with_patterns([[maybe_unused]] auto visit) {
  if constexpr (HasPatterns<I>) visit(I());
}

EXPORT void pz_describe(int32_t* facts) {
  facts[0] = Inputs::size;
  facts[1] = Inputs::max_active;
  facts[2] = Inputs::heads;
  facts[3] = symmetries<Game>();
  with_patterns([&](auto set) {
    facts[4] = set.tables;
    facts[5] = set.states;
    facts[6] = set.parts;
  });
}

// Writes up to `slots` parts of each state, and how many it has.
EXPORT void pz_parts(int slots, int32_t* parts, int32_t* counts) {
  guarded([&] {
    with_patterns([&](auto set) {
      for (int state = 0; state < set.states; ++state) {
        heartbeat();
        set.parts_of(state, [&](int part) {
          if (counts[state] < slots) parts[int64_t(state) * slots + counts[state]] = part;
          ++counts[state];
        });
      }
    });
  });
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
