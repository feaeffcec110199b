// Setups and moves as text, the form in which they are stored and shown.
#pragma once

#include <cctype>
#include <string_view>

#include "pocketzero/game.hpp"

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

// Equal but for letter case.
inline bool alike(std::string_view a, std::string_view b) {
  return std::equal(a.begin(), a.end(), b.begin(), b.end(), [](uint8_t x, uint8_t y) {
    return x == y || std::tolower(x) == std::tolower(y);
  });
}

// The legal move with this text.
template <class Game>
std::optional<typename Game::Move> parse_move(const Game& game, std::string_view text) {
  if (game.over()) return {};
  if constexpr (requires { game.parse(text); }) {
    try {
      return game.parse(text);
    } catch (...) {  // Such as from std::stoi, on text that is no move.
      return {};
    }
  } else {
    for (const auto& move : game.moves())
      if (alike(game.text(move), text)) return move;
    return {};
  }
}

// Whether the mover is part way through a turn, whose steps go out as one line.
bool mid_turn([[maybe_unused]] const auto& game) {
  if constexpr (requires { game.mid_turn(); })
    return !game.over() && game.mid_turn();
  else
    return false;
}

// The steps of a whole turn, or none if the line is no legal turn.
template <class Game>
std::vector<typename Game::Move> parse_line(const Game& game, std::string_view line) {
  if constexpr (requires { game.mid_turn(); }) {
    if (game.over()) return {};
    for (const auto& move : game.moves()) {
      const std::string head = game.text(move) + Game::separator;
      if (!alike(head, line.substr(0, head.size())) || !mid_turn(after(game, move))) continue;
      auto steps = parse_line(after(game, move), line.substr(head.size()));
      if (steps.empty()) continue;
      steps.insert(steps.begin(), move);
      return steps;
    }
  }
  const auto move = parse_move(game, line);
  if (move && !mid_turn(after(game, *move))) return {*move};
  return {};
}

// As a JSON string. Setups and moves hold no control characters.
inline std::string quote(const std::string& text) {
  std::string json = "\"";
  for (char letter : text) {
    if (letter == '"' || letter == '\\') json += '\\';
    json += letter;
  }
  return json + '"';
}

}  // namespace pz
