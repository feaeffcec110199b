// How the checking programs talk to engine/rules/check.py: one line for each fact, which begins
// with its kind. Each move is printed before it is played, so that the moves are known even after a
// crash.
#pragma once

#include <unistd.h>

#include <cstdio>

#include "common.hpp"

namespace pz::bound {

constexpr int patience = 10;  // Seconds for one position.

// Thrown for a broken contract. Anything else that is thrown comes from the game.
struct Fault {
  std::string text;
};

inline void say(const char* kind, const std::string& text) {
  std::printf("%s %s\n", kind, text.c_str());
  std::fflush(stdout);
}

inline void demand(bool holds, const std::string& fault) {
  if (!holds) throw Fault{fault};
}

// Runs `checks`, and reports what they throw.
void reporting_faults(auto checks) {
  try {
    checks();
  } catch (const Fault& fault) {
    say("fault", fault.text);
  } catch (...) {
    say("fault", "It " + describe_exception() + '.');
  }
}

// A position, and the moves that lead to it.
struct Path {
  std::string setup;
  Game game;
  std::vector<Game::Move> moves = {};

  static Path dealt(Random& random) {
    const std::string setup = deal<Game>(random);
    return {setup, start<Game>(setup).value()};
  }

  void play(const Game::Move& move) {
    moves.push_back(move);
    require_an_end(moves.size());
    game.play(move);
  }

  Path first(size_t plies) const {
    Path path{setup, *start<Game>(setup)};
    for (size_t ply = 0; ply < plies; ++ply) path.play(moves[ply]);
    return path;
  }

  Lines texts() const {
    Lines lines;
    Game replayed = *start<Game>(setup);
    for (const auto& move : moves) {
      lines.push_back(replayed.text(move));
      replayed.play(move);
    }
    return lines;
  }

  // Makes this the position that a crash or a hang is reported with.
  void announce() const {
    alarm(patience);
    say("setup", setup);
    for (const std::string& text : texts()) say("move", text);
  }

  // Adds it to the finding or the note that was said last.
  void show() const {
    announce();
    say("example", "");
  }
};

// Plays to the end, with the moves that `choose` gives.
Path announced_game(Random& random, auto choose) {
  Path path = Path::dealt(random);
  path.announce();
  while (!path.game.over()) {
    alarm(patience);
    const Game::Move move = choose(path.game);
    say("move", path.game.text(move));
    path.play(move);
  }
  return path;
}

inline Game::Move random_move(const Game& game, Random& random) {
  const auto legal = game.moves();
  demand(legal.count,
         "moves() is empty although over() is false. Make a pass a move, or skip the seat in "
         "play().");
  return random.pick(legal);
}

inline Game played_out(Game game, Random& random) {
  for (size_t plies = 0; !game.over(); ++plies) {
    require_an_end(plies);
    game.play(random_move(game, random));
  }
  return game;
}

// A digest of all that a net on the input set I sees of a position.
template <class I>
uint64_t inputs_digest(const Game& game) {
  static_assert(InputSetContract<I>::holds);
  uint64_t sum = head<I>(game);
  I::encode(game, [&](int input) { sum += Random(input).next(); });
  return sum;
}

// A digest of the legal moves, whatever their order.
inline uint64_t moves_digest(const Game& game) {
  uint64_t sum = 0;
  for (const auto& move : game.moves()) sum += std::hash<std::string>()(game.text(move));
  return sum;
}

inline std::string percent(double part, double whole) {
  return std::to_string(int(100 * part / whole + 0.5)) + '%';
}

}  // namespace pz::bound
