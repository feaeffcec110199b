// Looks at many random games for signs that result() speaks for the wrong side.
#pragma once

#include "check/report.hpp"
#include "pocketzero/budget.hpp"

namespace pz::bound {

class ResultCheck {
 public:
  ResultCheck(const std::vector<Path>& games, Random& random) : games_(games), random_(random) {
    for (const Path& path : games)
      if (const int result = path.game.result()) ++endings_[path.game.mover() & 1][result < 0];
  }

  void run() {
    if (games_.size() < fewest_games) return;
    if (a_seat_never_wins() || one_result_whoever_ends() || result_turns_with_the_mover()) return;
    note_if_the_last_move_always_loses();
  }

  static constexpr size_t fewest_games = 40;

 private:
  static constexpr double seconds = 1.5;  // For each closer look.
  inline static const std::string advice =
      " result() must be 1, 0 or -1 for seat 0, whoever is to move. If this game really is "
      "one-sided, add `one_sided: true` to its YAML file.";

  int wins(int seat) const { return endings_[0][seat] + endings_[1][seat]; }
  int endings_with(int mover) const { return endings_[mover][0] + endings_[mover][1]; }

  static int last_mover(const Path& path) { return path.first(path.moves.size() - 1).game.mover(); }

  // Shows the shortest game that suits, or else the shortest of all.
  void show_shortest(auto suits) const {
    auto cost = [&](const Path& path) { return path.moves.size() + longest_game * !suits(path); };
    const Path* best = &games_[0];
    for (const Path& path : games_)
      if (cost(path) < cost(*best)) best = &path;
    best->show();
  }

  bool a_seat_never_wins() {
    for (int seat : {0, 1}) {
      if (wins(seat) || wins_with_help(seat)) continue;
      say("finding", "Seat " + std::to_string(seat) + " never wins: not in " +
                         std::to_string(games_.size()) +
                         " random games, and not when it searches against random moves." + advice +
                         " It does not win this game:");
      show_shortest([&](const Path& path) { return last_mover(path) == seat; });
      return true;
    }
    return false;
  }

  // In some games a seat can win, but random moves never find how.
  bool wins_with_help(int seat) {
    const double deadline = now() + seconds;
    auto choose = [&](const Game& game) {
      const bool helped = game.mover() == seat && now() < deadline;
      return helped ? best_by_playouts(game) : random_move(game, random_);
    };
    while (now() < deadline)
      if (result_for(announced_game(random_, choose).game, seat) > 0) return true;
    return false;
  }

  Game::Move best_by_playouts(const Game& game) {
    Game::Move best{};
    int highest = INT32_MIN;
    for (int tries = 0; tries < 16; ++tries) {
      const Game::Move move = random_move(game, random_);
      int points = 0;
      for (int playouts = 0; playouts < 6; ++playouts)
        points += result_for(played_out(after(game, move), random_), game.mover());
      if (points > highest) {
        highest = points;
        best = move;
      }
    }
    return best;
  }

  // Where most games end with a winning move, a result for the mover is nearly always the same.
  bool one_result_whoever_ends() const {
    const int decided = wins(0) + wins(1), winner = wins(1) > wins(0);
    if (decided < 100) return false;
    for (int mover : {0, 1})
      if (endings_with(mover) < 0.35 * decided ||
          endings_[mover][winner] < 0.85 * endings_with(mover))
        return false;
    say("finding", "Seat " + std::to_string(winner) + " wins " + percent(wins(winner), decided) +
                       " of the random games, whichever seat ends them, as if result() were for "
                       "one side of the last move." +
                       advice + " The other seat ends this game, and loses it:");
    show_shortest([&](const Path& path) {
      return last_mover(path) != winner && result_for(path.game, winner) > 0;
    });
    return true;
  }

  // Where points decide, the seat that leads late in a game wins it whoever moves last. A result
  // for the mover turns with the last mover then, although over all games it does not follow it.
  bool result_turns_with_the_mover() {
    const double pairs_of_games = 1.0 * endings_with(0) * endings_with(1);
    const double opposed = endings_[0][0] * endings_[1][1] + endings_[0][1] * endings_[1][0];
    if (!pairs_of_games || opposed > 0.6 * pairs_of_games) return false;
    int pairs = 0, turned = 0;
    std::optional<std::pair<Path, Path>> example;
    const double deadline = now() + seconds;
    for (const Path& path : games_) {
      if (now() > deadline) break;
      const auto other = other_ending(path);
      if (!other) continue;
      ++pairs;
      if (other->game.result() == path.game.result()) continue;
      ++turned;
      if (!example) example = {path, *other};
    }
    if (pairs < 30 || turned < 0.75 * pairs) return false;
    say("finding",
        "The winner changes with the seat that is to move at the end, as if result() were for the "
        "mover." +
            advice + " These games differ only in their last moves, and have opposite results:");
    example->first.show();
    example->second.show();
    return true;
  }

  // A decided game that leaves this one near its end, and ends with the other seat to move.
  std::optional<Path> other_ending(const Path& path) {
    const size_t plies = path.moves.size(), tail = std::min<size_t>(6, plies / 4);
    if (!path.game.result()) return {};
    const Path late = path.first(plies - tail);
    late.announce();
    for (int tries = 0; tries < 8; ++tries) {
      Path other = late;
      while (!other.game.over()) other.play(random_move(other.game, random_));
      if (other.game.result() && other.game.mover() != path.game.mover()) return other;
    }
    return {};
  }

  // A reversed sign gives a game that is as sound as any, so this can only be a note.
  void note_if_the_last_move_always_loses() const {
    for (const Path& path : games_)
      if (result_for(path.game, last_mover(path)) > 0) return;
    if (wins(0) + wins(1) < int(fewest_games)) return;
    say("note",
        "The seat that makes the last move never wins. If the rules do not say so, result() is "
        "for the wrong side: it must be for seat 0. The last move loses this game:");
    show_shortest([](const Path& path) { return path.game.result() != 0; });
  }

  const std::vector<Path>& games_;
  Random& random_;
  int endings_[2][2] = {};  // Of decided games: by the seat to move at the end, and by the winner.
};

}  // namespace pz::bound
