// The C interface of a player, the same in every library that can make one.
#pragma once

#include "common.hpp"
#include "pocketzero/search/selection.hpp"

namespace pz::bound {

struct Player {
  Game game;
  virtual ~Player() = default;
  virtual void reset() = 0;
  virtual void advance(const Game::Move& move) = 0;
  virtual Thought<Game::Move> think(Budget budget) = 0;
  virtual std::string lines(int count) = 0;
  virtual void exclude(const Game::Move& move) = 0;
};

// The root's best moves, one a line: its value, its estimate, visits, 1 if it is proven, and the
// moves that the search expects from it on, all parted by tabs.
template <class Searcher>
[[gnu::cold]] std::string best_lines(Searcher& search, size_t count) {
  using Edge = typename Searcher::Link;
  std::vector<Edge> edges(search.root().begin(), search.root().end());
  std::stable_sort(edges.begin(), edges.end(),
                   [&](auto& a, auto& b) { return search.merit(a) > search.merit(b); });
  edges.resize(std::min(count, edges.size()));
  std::string text;
  for (Edge edge : edges) {
    text += std::to_string(tree::unit(edge.value)) + '\t' + std::to_string(search.estimate(edge)) +
            '\t' + std::to_string(edge.visits) + '\t' +
            (edge.status == tree::proven ? "1\t" : "0\t") + search.root().game.text(edge.move);
    while (edge.node) {
      auto& node = search.node_of(edge);
      edge = *std::max_element(node.begin(), node.end(),
                               [](auto& a, auto& b) { return a.value < b.value; });
      text += '\t' + node.game.text(edge.move);
    }
    text += '\n';
  }
  return text;
}

template <pz::Searcher<Game> Searcher>
struct PlayerOf final : Player {
  Searcher searcher;
  explicit PlayerOf(const auto&... settings) : searcher(settings...) {}
  void reset() override { searcher.reset(game); }
  void advance(const Game::Move& move) override { searcher.advance(move); }
  Thought<Game::Move> think(Budget budget) override { return searcher.think(budget); }
  std::string lines([[maybe_unused]] int count) override {
    if constexpr (requires { searcher.root(); })
      return best_lines(searcher, count);
    else
      return "";
  }
  void exclude([[maybe_unused]] const Game::Move& move) override {
    if constexpr (requires { searcher.exclude(move); }) searcher.exclude(move);
  }
};

struct Report {
  int64_t evals;
  float value;
  bool proven;
};

EXPORT void pz_player_free(Player* player) { delete player; }

EXPORT void pz_player_reset(Player* player, const char* state) {
  guarded([&] {
    player->game = load_game(state);
    player->reset();
  });
}

EXPORT bool pz_player_advance(Player* player, const char* text) {
  return guarded([&] {
    const auto move = parse_move(player->game, text);
    if (!move) return false;
    player->game.play(*move);
    player->advance(*move);
    return true;
  });
}

// Only right after a reset, and with a legal move.
EXPORT void pz_player_exclude(Player* player, const char* text) {
  guarded([&] { player->exclude(*parse_move(player->game, text)); });
}

// Null when the game is over.
EXPORT const char* pz_player_think(Player* player, int64_t evals, double seconds, Report* report) {
  return guarded([&]() -> const char* {
    if (player->game.over()) return nullptr;
    const auto thought = player->think({evals, now() + seconds});
    *report = {thought.evals, thought.value, thought.proven};
    return hand_over(player->game.text(thought.move));
  });
}

// Only right after a thought.
EXPORT const char* pz_player_lines(Player* player, int count) {
  return guarded([&] { return hand_over(player->lines(count)); });
}

}  // namespace pz::bound
