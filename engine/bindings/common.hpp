// Shared by the C interfaces. The build includes a game's header first, which defines `Game`.
// They live in a namespace, so that the header is free to use any other name.
#pragma once

#include <cstring>
#include <type_traits>

#include "barrier.hpp"
#include "pocketzero/notation.hpp"

namespace pz::bound {

static_assert(std::is_trivially_copyable_v<Game>,
              "Game is copied as plain bytes, so it cannot hold a string, vector or pointer");
static_assert(std::is_trivially_copyable_v<Game::Move> && std::equality_comparable<Game::Move>,
              "Game::Move must be a plain value with ==");
static_assert(Game::Moves::capacity <= 4096, "Game::Moves can hold 4,096 moves at most");

// An optional member that cannot be called as the engine calls it would be ignored without a word.
#define PZ_OPTIONAL(name, call, signature)                                                         \
  static_assert(                                                                                   \
      []<class G>(G*) {                                                                            \
        if constexpr (requires { requires !std::is_member_object_pointer_v<decltype(&G::name)>; }) \
          return requires(const G& game, G& copy, Lines& lines, Random& random) { call; };         \
        return true;                                                                               \
      }(static_cast<Game*>(nullptr)),                                                              \
      "Declare this member of Game as `" signature "`, or give it another name")
PZ_OPTIONAL(deal, G::deal(random), "static std::string deal(pz::Random&)");
PZ_OPTIONAL(start, G::start(lines[0]), "static std::optional<Game> start(const std::string&)");
PZ_OPTIONAL(read_setup, G::read_setup(lines), "static std::string read_setup(const pz::Lines&)");
PZ_OPTIONAL(read_last, G::read_last(lines), "static std::string read_last(const pz::Lines&)");
PZ_OPTIONAL(read_reply, G::read_reply(""), "static std::string read_reply(const std::string&)");
PZ_OPTIONAL(normalise, G::normalise(lines), "static void normalise(pz::Lines&)");
PZ_OPTIONAL(resync, copy.resync(lines), "void resync(const pz::Lines&)");
PZ_OPTIONAL(mid_turn, game.mid_turn(), "bool mid_turn() const");
PZ_OPTIONAL(parse, game.parse(std::string_view()),
            "std::optional<Move> parse(std::string_view) const");
PZ_OPTIONAL(candidates, game.candidates(), "Moves candidates() const");
PZ_OPTIONAL(exact_lead, game.exact_lead().value() + 1, "std::optional<int> exact_lead() const");
PZ_OPTIONAL(playout_move, game.playout_move(random), "Move playout_move(pz::Random&) const");
PZ_OPTIONAL(quiet, game.quiet(), "bool quiet() const");
PZ_OPTIONAL(picture, Lines(game.picture()), "pz::Lines picture() const");
PZ_OPTIONAL(next_steps, game.next_steps(lines[0]),
            "pz::Lines next_steps(const std::string&) const");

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
