// Holds == and hash() to the rules. The search gives one node to positions that they call equal.
// Random games seldom meet, so this plays the same few moves in every order.
#pragma once

#include <map>

#include "check/report.hpp"
#include "pocketzero/budget.hpp"

namespace pz::bound {

// The positions near `root`, the nearest first. Where there are many moves, it keeps to a few.
inline std::vector<Path> neighbours(const Path& root, size_t most, Random& random) {
  constexpr int few = 7;
  std::vector<Game::Move> favourites;
  for (int walks = 0; walks < 2; ++walks) {
    Game game = root.game;
    for (int ply = 0; ply < 4 && !game.over(); ++ply) {
      favourites.push_back(random_move(game, random));
      game.play(favourites.back());
    }
  }
  std::vector<Path> found{root};
  for (size_t next = 0; next < found.size() && found.size() < most; ++next) {
    if (found[next].game.over()) continue;
    const auto legal = found[next].game.moves();
    const Game::Move extra = random_move(found[next].game, random);
    for (const auto& move : legal) {
      const bool favoured = std::count(favourites.begin(), favourites.end(), move);
      if (legal.count > few && !favoured && !(move == extra)) continue;
      found.push_back(found[next]);
      found.back().play(move);
    }
  }
  return found;
}

// Plays the same random moves in both. Returns what came to differ, or nothing.
inline std::string difference_in_play(Game a, Game b, Random& random) {
  for (size_t plies = 0;; ++plies) {
    require_an_end(plies);
    const std::string when = plies ? " after the same further moves" : "";
    if (a.over() != b.over()) return "only one is over" + when;
    if (a.over()) return a.result() == b.result() ? "" : "their results differ" + when;
    if (a.mover() != b.mover()) return "their movers differ" + when;
    const auto ours = a.moves(), theirs = b.moves();
    if (ours.cut_short || theirs.cut_short) return "";
    if (moves_digest(a) != moves_digest(b)) return "their legal moves differ" + when;
    const Game::Move move = random_move(a, random);
    if (!std::count(theirs.begin(), theirs.end(), move)) return "their legal moves differ" + when;
    a.play(move);
    b.play(move);
  }
}

template <class G>
class EqualityCheck {
 public:
  explicit EqualityCheck(Random& random) : random_(random) {}

  void run(const std::vector<Path>& positions, double seconds) {
    const double deadline = now() + seconds;
    for (size_t roots = 0; roots < positions.size() && now() < deadline; ++roots) {
      // The first roots are early in their games, and so are all after a find: that shortens it.
      const Path& drawn = positions[random_.below(positions.size())];
      const size_t plies = confused_ ? roots % 4 : roots * roots / 200;
      const Path root = drawn.first(std::min(plies, drawn.moves.size()));
      root.announce();
      compare_all(neighbours(root, confused_ ? 2000 : 400, random_));
    }
    if (confused_) {
      report("== leaves out part of the state. It calls these two positions equal, yet " +
                 difference_ + ':',
             confused_->first, confused_->second);
      return;
    }
    if (distinct_ < 200 || colliding_ < distinct_ / 4) return;
    report("hash() leaves out part of the state: it gives " + percent(colliding_, distinct_) +
               " of the positions the hash of another nearby. These two differ, and have one hash:",
           collision_->first, collision_->second);
  }

 private:
  static const G& game_of(const Path& path) { return path.game; }

  static void report(const std::string& text, const Path& a, const Path& b) {
    say("finding", text);
    a.show();
    b.show();
  }

  void compare_all(const std::vector<Path>& paths) {
    std::vector<const Path*> classes;  // The first of each set of equal positions.
    std::map<uint64_t, const Path*> by_hash;
    int playouts_left = 20;
    for (const Path& path : paths) {
      alarm(patience);
      const G& game = game_of(path);
      const auto equal = std::find_if(classes.begin(), classes.end(),
                                      [&](const Path* other) { return game_of(*other) == game; });
      if (equal != classes.end()) {
        const bool same_bytes = !std::memcmp(&game, &(*equal)->game, sizeof game);
        if (!same_bytes && playouts_left-- > 0) compare_in_play(**equal, path);
        continue;
      }
      classes.push_back(&path);
      if (game.over()) continue;  // The search never hashes these.
      ++distinct_;
      const auto [entry, is_new] = by_hash.try_emplace(game.hash(), &path);
      // A hash may leave out what makes no difference to the next move.
      if (is_new || moves_digest(entry->second->game) == moves_digest(path.game)) continue;
      ++colliding_;
      if (!collision_) collision_ = {*entry->second, path};
    }
  }

  void compare_in_play(const Path& a, const Path& b) {
    if (a.game.over() || b.game.over()) return;
    if (confused_ && confused_->second.moves.size() <= b.moves.size()) return;
    const std::string difference = difference_in_play(a.game, b.game, random_);
    if (difference.empty()) return;
    confused_ = {a, b};
    difference_ = difference;
  }

  Random& random_;
  int distinct_ = 0, colliding_ = 0;
  std::optional<std::pair<Path, Path>> collision_, confused_;
  std::string difference_;  // Between the two that == confuses.
};

template <class G>
void check_equality([[maybe_unused]] const std::vector<Path>& positions,
                    [[maybe_unused]] Random& random, [[maybe_unused]] double seconds) {
  if constexpr (requires(G game) { game.hash(); }) {
    static_assert(requires(const G& game) { game == game; }, "A Game with hash() needs == too");
    EqualityCheck<G>(random).run(positions, seconds);
  }
}

}  // namespace pz::bound
