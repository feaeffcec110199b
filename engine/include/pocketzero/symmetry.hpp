// A game's symmetries, with the defaults for a game that has none.
#pragma once

namespace pz {

template <class Game>
constexpr int symmetries() {
  if constexpr (requires { Game::symmetries; })
    return Game::symmetries;
  else
    return 1;
}

template <class Game>
Game image(const Game& game, [[maybe_unused]] int symmetry) {
  if constexpr (symmetries<Game>() > 1)
    return game.image(symmetry);
  else
    return game;
}

}  // namespace pz
