// Follows a game from the referee's input alone, as a bot must.
#pragma once

#include <set>

#include "pocketzero/notation.hpp"

namespace pz {

// A position and how it came about.
template <class Game>
struct Trail {
  Game game;
  std::string line;     // The last line of play: one move, or the steps of one turn.
  std::string history;  // All moves, as the items of a JSON list.
  std::vector<typename Game::Move> news;  // The moves since this was last emptied.

  Trail then(const typename Game::Move& move) const {
    Trail next = *this;
    next.line = game.text(move);
    next.history += (history.empty() ? "" : ",") + quote(next.line);
    if constexpr (requires { game.mid_turn(); })
      if (game.mid_turn()) next.line = line + Game::separator + next.line;
    next.news.push_back(move);
    next.game.play(move);
    return next;
  }
};

template <class Game>
struct Follower {
  Trail<Game> trail{};
  std::string setup;
  int seat = -1;

  // Plays the opponent's moves that lead to `prompt`. If none do, it returns false and goes on from
  // the nearest position in which it can move.
  bool hear(const Lines& intro, Lines prompt) {
    if constexpr (requires { Game::normalise(prompt); }) Game::normalise(prompt);
    trail.news.clear();
    fewest_ = INT32_MAX;
    if (seat < 0) {
      if constexpr (requires { Game::read_setup(prompt); })
        trail.game = start<Game>(setup = Game::read_setup(prompt)).value_or(trail.game);
      nearest_ = trail;
      // Where the first lines do not tell the seats apart, the nearer position does.
      for (int side : {0, 1}) {
        seat = trail.game.mover() ^ side;
        if (intro == Game::intro(seat) || intro != Game::intro(!seat)) look_for(prompt);
      }
      seat = nearest_.game.mover();
    } else {
      look_for(prompt);
    }
    trail = nearest_;
    if constexpr (requires { trail.game.resync(prompt); }) {
      Game shown = trail.game;
      try {
        if (fewest_) shown.resync(prompt);
      } catch (...) {  // Such as for a line that is too short.
        shown = trail.game;
      }
      if (!shown.over() && shown.moves().count) trail.game = shown;
    }
    return !fewest_;
  }

 private:
  void look_for(const Lines& prompt) {
    if constexpr (requires { Game::read_last(prompt); }) try_line(Game::read_last(prompt), prompt);
    explore(trail, prompt);
    seen_.clear();
  }

  void explore(const Trail<Game>& from, const Lines& prompt) {
    if (from.game.over() || !fewest_) return;
    if (from.game.mover() != seat) {
      // Several moves in a row can reach one position in many orders.
      const std::string bytes(reinterpret_cast<const char*>(&from.game), sizeof(Game));
      if (!seen_.insert(bytes + from.line).second) return;
      for (const auto& move : from.game.moves()) explore(from.then(move), prompt);
      return;
    }
    const Lines own = from.game.prompt(from.line);
    int differences = own.size() != prompt.size();
    for (size_t i = 0; i < own.size() && i < prompt.size(); ++i) differences += own[i] != prompt[i];
    if (differences < fewest_) {
      fewest_ = differences;
      nearest_ = from;
    }
  }

  void try_line(const std::string& line, const Lines& prompt) {
    if (trail.game.mover() == seat) return;
    Trail<Game> next = trail;
    for (const auto& move : parse_line(trail.game, line)) next = next.then(move);
    next.line = line;
    if (next.game.mover() == seat) explore(next, prompt);
  }

  Trail<Game> nearest_{};
  int fewest_ = 0;
  std::set<std::string> seen_;
};

}  // namespace pz
