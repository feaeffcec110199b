// Shared by the C interfaces. The build includes a game's header first, which defines `Game`.
#pragma once

#include <cstring>
#include <type_traits>

#include "pocketzero/notation.hpp"

#define EXPORT extern "C" __attribute__((visibility("default")))

static_assert(std::is_trivially_copyable_v<Game>,
              "Game is copied as plain bytes, so it cannot hold a string, vector or pointer");
static_assert(Game::Moves::capacity <= 4096, "the search keeps a move's index in 13 bits at most");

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
