// An opening book. It is stored with no keys: the reader walks a tree of moves, which it is given
// as places in the game's own move lists. engine/rules/book.py lists the numbers.
//
// In a game with hash() and ==, a position is also found by way of a transposition or a symmetry.
// In any other, it is known by the moves that led to it.
#pragma once

#include <map>

#include "pocketzero/budget.hpp"
#include "pocketzero/packing.hpp"
#include "pocketzero/protocol.hpp"
#include "pocketzero/symmetry.hpp"

namespace pz {

// The contexts of the numbers. Those of the gaps between places come after the others.
inline constexpr int heading_context = 0;
inline constexpr int count_context = 1;
inline constexpr int gap_context = 3;

template <class Game>
class Book {
 public:
  using Move = typename Game::Move;

  // Reads a tree for each setup and seat. `next` gives one number, and is told its context.
  explicit Book(auto next) {
    for (int trees = next(heading_context); trees--;) {
      std::string setup;
      while (const char letter = next(heading_context)) setup += letter;
      const int seat = next(heading_context);
      read(next, {*start<Game>(setup), "", "", {}}, setup, seat);
    }
  }

  // Returns the book's moves in a position. None of them ends the game.
  std::vector<Move> moves([[maybe_unused]] const std::string& setup,
                          const Trail<Game>& trail) const {
    std::vector<Move> found;
    if constexpr (requires { trail.game.hash(); }) {
      for (int symmetry = 0; symmetry < symmetries<Game>(); ++symmetry) {
        const Game seen = image(trail.game, symmetry);
        for (auto [entry, end] = entries_.equal_range(seen.hash()); entry != end; ++entry) {
          const auto& [game, chosen] = entry->second;
          if (!(game == seen)) continue;
          for (const Move& move : trail.game.moves()) {
            const Game next = after(trail.game, move);
            if (!next.over() && image(next, symmetry) == after(game, chosen)) found.push_back(move);
          }
        }
      }
    } else {
      for (auto [entry, end] = entries_.equal_range(key(setup, trail)); entry != end; ++entry)
        for (const Move& move : trail.game.moves())  // A bot may have had to resynchronise.
          if (move == entry->second.second && !after(trail.game, move).over())
            found.push_back(move);
    }
    return found;
  }

  // Picks one of the book's moves by chance, if it has any. The searcher then follows that move,
  // and has the turn's time for what comes after it.
  std::optional<Thought<Move>> play(const std::string& setup, const Trail<Game>& trail,
                                    auto& searcher, double deadline) const {
    const std::vector<Move> known = moves(setup, trail);
    if (known.empty()) return {};
    const Move move = known[Random(std::bit_cast<uint64_t>(now())).below(known.size())];
    searcher.advance(move);
    Thought<Move> thought = searcher.think({INT64_MAX, deadline});
    thought.move = move;
    if (after(trail.game, move).mover() != trail.game.mover()) thought.value *= -1;
    return thought;
  }

 private:
  static uint64_t key([[maybe_unused]] const std::string& setup, const Trail<Game>& trail) {
    if constexpr (requires { trail.game.hash(); })
      return trail.game.hash();
    else
      return std::hash<std::string>()(setup + trail.history);
  }

  // A position is the count of its moves in the tree. Each of those is the gap in the move list
  // since the one before, and then the position after it.
  void read(auto& next, const Trail<Game>& trail, const std::string& setup, int seat) {
    const bool ours = trail.game.mover() == seat;
    int left = next(count_context + ours);
    if (!left) return;
    const auto list = trail.game.moves();
    for (int place = 0; left; --left, ++place) {
      place += next(gap_context + (list.count - place) / left);
      const Move& move = list.items[place];
      if (ours) entries_.insert({key(setup, trail), {trail.game, move}});
      read(next, trail.then(move), setup, seat);
    }
  }

  std::multimap<uint64_t, std::pair<Game, Move>> entries_;
};

template <class Game>
Book<Game> unpack_book(const char16_t* text) {
  Model model;
  Reader reader{text, 0};
  return Book<Game>([&](uint64_t context) { return model.number(reader, context, 0); });
}

}  // namespace pz
