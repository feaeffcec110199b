// The C interface of one input set, `Inputs`. See engine/inputs.py.
#include "common.hpp"

namespace {

template <class G>
constexpr int symmetries() {
  if constexpr (requires { G::symmetries; })
    return G::symmetries;
  else
    return 1;
}

template <class G>
G image(const G& game, [[maybe_unused]] int symmetry) {
  if constexpr (symmetries<G>() > 1)
    return game.image(symmetry);
  else
    return game;
}

template <class I>
int head([[maybe_unused]] const Game& game) {
  if constexpr (I::heads > 1)
    return I::head(game);
  else
    return 0;
}

}  // namespace

EXPORT void pz_describe(int32_t* facts) {
  facts[0] = Inputs::size;
  facts[1] = Inputs::max_active;
  facts[2] = Inputs::heads;
  facts[3] = symmetries<Game>();
}

// Writes max_active indices for each position, padded with Inputs::size.
EXPORT void pz_encode(const char* states, const uint8_t* images, int64_t count, int32_t* active,
                      int64_t* heads) {
  for (int64_t i = 0; i < count; ++i, active += Inputs::max_active) {
    const Game game = image(load_game(states, i), images[i]);
    int32_t* next = active;
    Inputs::encode(game, [&](int input) { *next++ = input; });
    std::fill(next, active + Inputs::max_active, Inputs::size);
    heads[i] = head<Inputs>(game);
  }
}
