// What lets the inputs of one set, `Inputs`, share weights. See engine/nets/sharing.py.
#include "common.hpp"

namespace pz::bound {

// Each input's signature under each symmetry: the sum of a random number for every position in
// whose image it is active. The positions are those of random games, with all their images.
// Returns false at an input that is out of range.
EXPORT bool pz_signatures(int64_t positions, uint64_t* signatures) {
  return guarded([&] {
    constexpr int count = symmetries<Game>();
    Random random(1);
    bool sound = true;
    while (positions > 0) {
      --positions;
      for (Game game = *start<Game>(deal<Game>(random)); !game.over() && positions-- > 0;
           game.play(random.pick(candidates(game))))
        for (int first = 0; first < count; ++first) {
          heartbeat();
          const Game seen = image(game, first);
          const uint64_t mark = random.next();
          for (int second = 0; second < count; ++second)
            Inputs::encode(image(seen, second), [&](uint32_t input) {
              if (sound &= input < uint32_t(Inputs::size))
                signatures[int64_t(second) * Inputs::size + input] += mark;
            });
        }
    }
    return sound;
  });
}

template <class I>
void each_factor([[maybe_unused]] int input, [[maybe_unused]] auto add) {
  if constexpr (requires { I::factors(input, add); }) I::factors(input, add);
}

// Writes up to `slots` factors for each input, and returns the most that one has.
EXPORT int pz_factors(int slots, int64_t* factors) {
  return guarded([&] {
    int most = 0;
    for (int input = 0; input < Inputs::size; ++input) {
      int used = 0;
      each_factor<Inputs>(input, [&](int factor) {
        if (used < slots) factors[int64_t(input) * slots + used] = factor;
        most = std::max(most, ++used);
      });
    }
    return most;
  });
}

}  // namespace pz::bound
