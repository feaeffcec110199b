// Shared by the C interfaces. The build includes a game's header first, which defines `Game`.
// They live in a namespace, so that the header is free to use any other name.
#pragma once

#include <cstring>
#include <type_traits>

#include "pocketzero/notation.hpp"

#define EXPORT extern "C" __attribute__((visibility("default")))

namespace pz::bound {

static_assert(std::is_trivially_copyable_v<Game>,
              "Game is copied as plain bytes, so it cannot hold a string, vector or pointer");
static_assert(std::is_trivially_copyable_v<Game::Move> && std::equality_comparable<Game::Move>,
              "Game::Move must be a plain value with ==");
static_assert(Game::Moves::capacity <= 4096, "Game::Moves can hold 4,096 moves at most");

// Python's buffers promise no alignment.
inline Game load_game(const char* bytes, int64_t index = 0) {
  Game game;
  std::memcpy(&game, bytes + index * sizeof game, sizeof game);
  return game;
}

inline void store_game(const Game& game, char* bytes, int64_t index = 0) {
  std::memcpy(bytes + index * sizeof game, &game, sizeof game);
}

// The text lives until this thread's next call.
inline const char* hand_over(std::string text) {
  thread_local std::string held;
  return (held = std::move(text)).c_str();
}

// The optional members that no bot needs, each with its default.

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

// Visits every legal move, even where moves() is cut short, until `visit` returns false.
void each_move(const auto& game, auto visit) {
  if (game.over()) return;
  if constexpr (requires { game.each_move(visit); }) {
    game.each_move(visit);
  } else {
    for (const auto& move : game.moves())
      if (!visit(move)) return;
  }
}

template <class G>
std::string read_reply(const std::string& line) {
  if constexpr (requires { G::read_reply(line); })
    return G::read_reply(line);
  else
    return line;
}

template <class G>
Lines normalised(Lines lines) {
  if constexpr (requires { G::normalise(lines); }) G::normalise(lines);
  return lines;
}

}  // namespace pz::bound
