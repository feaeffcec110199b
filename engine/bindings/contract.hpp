// Holds `Game` to the concepts, so that a member which is missing or misdeclared gets a short
// error. engine/native/compiler.py shows these messages alone, by the word that they begin with.
#pragma once

#include <optional>
#include <string_view>

#include "pocketzero/concepts.hpp"

namespace pz::bound {

#define PZ_DEMAND(condition, message) static_assert(condition, "Contract: " message)

PZ_DEMAND(PlainPosition<Game>,
          "Game is copied as plain bytes, so it cannot hold a string, vector or pointer, and "
          "Game() must be the first position");
PZ_DEMAND(HasMove<Game>, "Game::Move must be a plain value with ==");
PZ_DEMAND(HasMoveList<Game>,
          "Game::Moves must be a pz::MoveList, and can hold 4,096 moves at most");
PZ_DEMAND(HasMover<Game>, "Game needs `int mover() const`");
PZ_DEMAND(HasOver<Game>, "Game needs `bool over() const`");
PZ_DEMAND(HasResult<Game>, "Game needs `int result() const`");
PZ_DEMAND(HasMoves<Game>, "Game needs `Moves moves() const`");
PZ_DEMAND(HasPlay<Game>, "Game needs `void play(Move)`");
PZ_DEMAND(HasText<Game>, "Game needs `std::string text(Move) const`");
PZ_DEMAND(HasIntro<Game>, "Game needs `static pz::Lines intro(int seat)`");
PZ_DEMAND(HasPrompt<Game>, "Game needs `pz::Lines prompt(const std::string& last) const`");
PZ_DEMAND(HasPromptComplete<Game>, "Game needs `static bool prompt_complete(const pz::Lines&)`");
PZ_DEMAND(JoinsSteps<Game>,
          "A Game with mid_turn needs `static constexpr auto separator`, the text between steps");

template <class I>
struct InputSetContract {
  PZ_DEMAND(HasSizes<I>,
            "An input set needs `static constexpr int size, max_active, heads`, each 1 or more");
  PZ_DEMAND((HasEncode<I, Game>), "An input set needs `static void encode(const Game&, auto add)`");
  PZ_DEMAND((!HasSizes<I> || HasHead<I, Game>),
            "An input set with several heads needs `static int head(const Game&)`");
  PZ_DEMAND(!HasPatterns<I> || HasPatternSizes<I>,
            "An input set with parts_of needs `static constexpr int tables, states, parts`, each 1 "
            "or more, and a size of at least tables * states");
  static constexpr bool holds = InputSet<I, Game>;
};

// An optional member that cannot be called as the engine calls it would be ignored without a word.
#define PZ_OPTIONAL(name, call, signature)                                                         \
  static_assert(                                                                                   \
      []<class G>(G*) {                                                                            \
        if constexpr (requires { requires !std::is_member_object_pointer_v<decltype(&G::name)>; }) \
          return requires(const G& game, G& copy, Lines& lines, Random& random) { call; };         \
        return true;                                                                               \
      }(static_cast<Game*>(nullptr)),                                                              \
      "Contract: Declare this member of Game as `" signature "`, or give it another name")
PZ_OPTIONAL(deal, G::deal(random), "static std::string deal(pz::Random&)");
PZ_OPTIONAL(start, G::start(lines[0]), "static std::optional<Game> start(const std::string&)");
PZ_OPTIONAL(read_setup, G::read_setup(lines), "static std::string read_setup(const pz::Lines&)");
PZ_OPTIONAL(read_last, G::read_last(lines), "static std::string read_last(const pz::Lines&)");
PZ_OPTIONAL(read_reply, G::read_reply(""), "static std::string read_reply(const std::string&)");
PZ_OPTIONAL(normalise, G::normalise(lines), "static void normalise(pz::Lines&)");
PZ_OPTIONAL(lower_league, G::lower_league(std::vector<Lines>()).empty(),
            "static std::string lower_league(const std::vector<pz::Lines>&)");
PZ_OPTIONAL(resync, copy.resync(lines), "void resync(const pz::Lines&)");
PZ_OPTIONAL(mid_turn, game.mid_turn(), "bool mid_turn() const");
PZ_OPTIONAL(parse, game.parse(std::string_view()),
            "std::optional<Move> parse(std::string_view) const");
PZ_OPTIONAL(candidates, game.candidates(), "Moves candidates() const");
PZ_OPTIONAL(exact_lead, game.exact_lead().value() + 1, "std::optional<int> exact_lead() const");
PZ_OPTIONAL(move_pattern, game.move_pattern(typename G::Move()) + 1,
            "uint32_t move_pattern(const Move&) const");
PZ_OPTIONAL(playout_move, game.playout_move(random), "Move playout_move(pz::Random&) const");
PZ_OPTIONAL(quiet, game.quiet(), "bool quiet() const");
PZ_OPTIONAL(picture, Lines(game.picture()), "pz::Lines picture() const");
PZ_OPTIONAL(next_steps, game.next_steps(lines[0]),
            "pz::Lines next_steps(const std::string&) const");

}  // namespace pz::bound
