// Shared by the C interfaces. The build includes a game's header first, which defines `Game`.
// They live in a namespace, so that the header is free to use any other name.
#pragma once

#include <cstring>
#include <type_traits>

#include "barrier.hpp"
#include "contract.hpp"
#include "pocketzero/notation.hpp"
#include "pocketzero/symmetry.hpp"

namespace pz::bound {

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

inline const char* hand_over_lines(const Lines& lines) {
  std::string text;
  for (const std::string& line : lines) text += line + '\n';
  return hand_over(text);
}

inline Lines split(std::string_view text) {
  Lines lines;
  for (size_t end; (end = text.find('\n')) != text.npos; text.remove_prefix(end + 1))
    lines.emplace_back(text.substr(0, end));
  return lines;
}

// The optional members that no bot needs, each with its default.

template <class I>
int head([[maybe_unused]] const Game& game) {
  if constexpr (I::heads > 1)
    return I::head(game);
  else
    return 0;
}

template <class I>
Meaning meaning([[maybe_unused]] const Game& game, [[maybe_unused]] int input) {
  if constexpr (requires { I::meaning(game, input); })
    return I::meaning(game, input);
  else
    return {};
}

Lines picture(const auto& game, [[maybe_unused]] const std::string& last) {
  if constexpr (requires { game.picture(); })
    return game.picture();
  else
    return game.prompt(last);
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

// A line that the game throws at holds no move.
template <class G>
std::string read_reply(const std::string& line) {
  try {
    if constexpr (requires { G::read_reply(line); }) return G::read_reply(line);
  } catch (...) {
    return "";
  }
  return line;
}

template <class G>
Lines normalised(Lines lines) {
  if constexpr (requires { G::normalise(lines); }) G::normalise(lines);
  return lines;
}

}  // namespace pz::bound
