// What the engine needs of a game, an input set and a searcher. docs/game-interface.md explains the
// members. bindings/contract.hpp gives each one that is missing a short error. No bot holds this.
#pragma once

#include <concepts>
#include <type_traits>

#include "pocketzero/budget.hpp"
#include "pocketzero/game.hpp"

namespace pz {

template <class G>
concept PlainPosition = std::is_trivially_copyable_v<G> && std::is_default_constructible_v<G>;

template <class G>
concept HasMove =
    std::is_trivially_copyable_v<typename G::Move> && std::equality_comparable<typename G::Move>;

template <class G>
concept HasMoveList = G::Moves::capacity <= 4096;

template <class G>
concept HasMover = requires(const G& game) { int(game.mover()); };

template <class G>
concept HasOver = requires(const G& game) { bool(game.over()); };

template <class G>
concept HasResult = requires(const G& game) { int(game.result()); };

template <class G>
concept HasMoves = requires(const G& game) {
  { game.moves() } -> std::convertible_to<typename G::Moves>;
};

template <class G>
concept HasPlay = requires(G game, const typename G::Move& move) { game.play(move); };

template <class G>
concept HasText = requires(const G& game, const typename G::Move& move) {
  { game.text(move) } -> std::convertible_to<std::string>;
};

template <class G>
concept HasIntro = requires {
  { G::intro(0) } -> std::convertible_to<Lines>;
};

template <class G>
concept HasPrompt = requires(const G& game, const std::string& last) {
  { game.prompt(last) } -> std::convertible_to<Lines>;
};

template <class G>
concept HasPromptComplete = requires(const Lines& lines) { bool(G::prompt_complete(lines)); };

template <class G>
concept HasSteps = requires(const G& game) { game.mid_turn(); };

template <class G>
concept JoinsSteps = !HasSteps<G> || requires { G::separator; };

// The rules of a game for two players who take turns and see everything.
template <class G>
concept Rules = PlainPosition<G> && HasMove<G> && HasMoveList<G> && HasMover<G> && HasOver<G> &&
                HasResult<G> && HasMoves<G> && HasPlay<G>;

// What an arena's referee sends and takes.
template <class G>
concept Protocol = HasText<G> && HasIntro<G> && HasPrompt<G> && HasPromptComplete<G>;

template <class G>
concept TurnGame = Rules<G> && Protocol<G>;

// Stands for the function that an input set gives its indices to.
struct InputSink {
  void operator()(int) const {}
};

template <class I>
concept HasSizes = I::size > 0 && I::max_active > 0 && I::heads > 0;

template <class I, class G>
concept HasEncode = requires(const G& game) { I::encode(game, InputSink()); };

template <class I, class G>
concept HasHead = I::heads == 1 || requires(const G& game) { int(I::head(game)); };

template <class I>
concept HasPatterns = requires { I::parts_of(0, InputSink()); };

template <class I>
concept HasPatternSizes =
    I::tables > 0 && I::states > 0 && I::parts > 0 && I::tables <= I::size / I::states;

template <class I, class G>
concept InputSet = HasSizes<I> && HasEncode<I, G> && HasHead<I, G>;

// It follows a game, and thinks within a budget. Matches and the bot need no more.
template <class S, class G>
concept Searcher = requires(S searcher, const G& game, const typename G::Move& move) {
  searcher.reset(game);
  searcher.advance(move);
  { searcher.think(Budget()) } -> std::same_as<Thought<typename G::Move>>;
};

// Self-play also asks, after a thought, how much the searcher likes each move.
template <class S, class G>
concept SelfPlaySearcher =
    Searcher<S, G> && requires(S searcher, void (*visit)(const typename G::Move&, float merit)) {
      searcher.each_choice(visit);
    };

}  // namespace pz
