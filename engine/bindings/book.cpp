// The C interface of opening books. See engine/rules/book.py.
#include "pocketzero/book.hpp"

#include <unordered_map>

#include "common.hpp"
#include "writer.hpp"

namespace pz::bound {

namespace {

// Numbers positions, and gives transpositions and symmetric positions the same number.
template <class G>
struct Numbering {
  std::unordered_multimap<uint64_t, std::pair<G, int>> known;

  // Returns -1 in a game that cannot compare its positions.
  int number([[maybe_unused]] const G& game) {
    if constexpr (requires { game.hash(); }) {
      for (int symmetry = 0; symmetry < symmetries<G>(); ++symmetry) {
        const G seen = image(game, symmetry);
        for (auto [entry, end] = known.equal_range(seen.hash()); entry != end; ++entry)
          if (entry->second.first == seen) return entry->second.second;
      }
      const int fresh = known.size();
      known.insert({game.hash(), {game, fresh}});
      return fresh;
    } else {
      return -1;
    }
  }
};

}  // namespace

EXPORT void* pz_numbering_new() { return new Numbering<Game>(); }

EXPORT void pz_numbering_free(void* numbering) { delete static_cast<Numbering<Game>*>(numbering); }

EXPORT int pz_number(void* numbering, const char* state) {
  return guarded(
      [&] { return static_cast<Numbering<Game>*>(numbering)->number(load_game(state)); });
}

// The place of a move in moves(), or -1 if that list is cut short before it.
EXPORT int pz_place(const char* state, const char* text) {
  return guarded([&] {
    const Game game = load_game(state);
    const auto list = game.moves();
    const auto move = parse_move(game, text);
    const auto found = move ? std::find(list.begin(), list.end(), *move) : list.end();
    return found == list.end() ? -1 : int(found - list.begin());
  });
}

EXPORT Book<Game>* pz_book_load(const int32_t* numbers) {
  return guarded([&] { return new Book<Game>([&](uint64_t) { return *numbers++; }); });
}

EXPORT void pz_book_free(Book<Game>* book) { delete book; }

// The book's moves, one a line, after the legal moves `played`, which are one a line too.
EXPORT const char* pz_book_moves(const Book<Game>* book, const char* setup, const char* played) {
  return guarded([&] {
    Trail<Game> trail{*start<Game>(setup), "", "", {}};
    for (const std::string& text : split(played)) trail = trail.then(*parse_move(trail.game, text));
    Lines texts;
    for (const auto& move : book->moves(setup, trail)) texts.push_back(trail.game.text(move));
    return hand_over_lines(texts);
  });
}

// Returns the length of the text, of which it writes as much as there is room for.
EXPORT int64_t pz_book_pack(const int32_t* numbers, char16_t* text, int64_t room) {
  return guarded([&] {
    Model model;
    Writer writer;
    Book<Game>([&](uint64_t context) { return model.number(writer, context, *numbers++); });
    return writer.write(text, room);
  });
}

}  // namespace pz::bound
