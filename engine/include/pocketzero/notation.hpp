// Setups and moves as text, the form in which they are stored and shown.
#pragma once

#include <cctype>
#include <optional>
#include <string_view>

#include "pocketzero/game.hpp"
#include "pocketzero/random.hpp"

namespace pz {

// A fresh setup. It is empty in games that always start alike.
template <class Game>
std::string deal([[maybe_unused]] Random& random) {
  if constexpr (requires { Game::deal(random); })
    return Game::deal(random);
  else
    return "";
}

template <class Game>
std::optional<Game> start(const std::string& setup) {
  if constexpr (requires { Game::start(setup); })
    return Game::start(setup);
  else
    return setup.empty() ? std::optional(Game()) : std::nullopt;
}

// The legal move with this text, in any letter case.
template <class Game>
std::optional<typename Game::Move> parse_move(const Game& game, std::string_view text) {
  if (game.over()) return std::nullopt;
  if constexpr (requires { game.parse(text); }) {
    return game.parse(text);
  } else {
    auto same = [](unsigned char a, unsigned char b) {
      return a == b || std::tolower(a) == std::tolower(b);
    };
    for (const auto& move : game.moves()) {
      const std::string own = game.text(move);
      if (std::equal(own.begin(), own.end(), text.begin(), text.end(), same)) return move;
    }
    return std::nullopt;
  }
}

}  // namespace pz
