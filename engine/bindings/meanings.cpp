// What the inputs of one set, `Inputs`, stand for. See engine/nets/meanings.py.
#include "common.hpp"

namespace pz::bound {

// The text, the mark and the places, one a line.
EXPORT const char* pz_meaning(const char* state, int input) {
  return guarded([&] {
    const Meaning found = meaning<Inputs>(load_game(state), input);
    std::string lines = found.text + '\n' + found.mark;
    for (const std::string& place : found.places) lines += '\n' + place;
    return hand_over(lines);
  });
}

}  // namespace pz::bound
