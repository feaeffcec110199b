// A game small enough to solve by brute force, with the rarer features: a random setup,
// turns of several steps, inputs with a count, and move lists that are cut short.
//
// Take 1 to 3 stones from one of three heaps. Whoever empties a heap moves again. The last stones
// win, except on the third heap, where they draw. In a setup that ends in "!", only the first
// four moves are offered to a search.
#pragma once

#include "pocketzero/game.hpp"

struct Game {
  struct Move {
    int heap, stones;
    bool operator==(const Move&) const = default;
  };
  using Moves = pz::MoveList<Move, 9>;

  int heaps[3] = {}, seat = 0, last_heap = 0;
  bool cut = false, again = false;
  char first[4] = {};

  static std::string deal(pz::Random& random) {
    std::string setup;
    for (int heap = 0; heap < 3; ++heap) setup += '1' + random.below(7);
    return setup;
  }
  static std::optional<Game> start(const std::string& setup) {
    if (setup.size() < 3) return std::nullopt;
    Game game{{setup[0] - '0', setup[1] - '0', setup[2] - '0'}, 0, 0, setup.back() == '!'};
    setup.copy(game.first, 3);
    return game;
  }

  bool operator==(const Game&) const = default;
  uint64_t hash() const { return heaps[0] + 8 * heaps[1] + 64 * heaps[2] + 512 * seat; }
  int mover() const { return seat; }
  bool over() const { return !(heaps[0] + heaps[1] + heaps[2]); }
  int result() const { return last_heap == 2 ? 0 : 1 - 2 * seat; }

  Moves moves() const {
    Moves list;
    for (int heap = 0; heap < 3; ++heap)
      for (int stones = 1; stones <= std::min(3, heaps[heap]); ++stones) list.add({heap, stones});
    return list;
  }
  Moves candidates() const {
    Moves list = moves();
    if (cut && list.count > 4) list.count = 4, list.cut_short = true;
    return list;
  }
  void play(Move move) {
    last_heap = move.heap;
    again = !(heaps[move.heap] -= move.stones);
    seat ^= !again;
  }

  std::string text(Move move) const { return {char('a' + move.heap), char('0' + move.stones)}; }
  static pz::Lines intro(int) { return {}; }
  pz::Lines prompt(const std::string& last) const { return {first, std::to_string(hash()), last}; }
  static bool prompt_complete(const pz::Lines& lines) { return lines.size() == 3; }
  static std::string read_setup(const pz::Lines& lines) { return lines[0]; }

  bool mid_turn() const { return again; }
  static constexpr auto separator = "; ";
};

struct Counts {
  static constexpr int size = 3, max_active = 21, heads = 1;

  static void encode(const Game& game, auto add) {
    for (int heap = 0; heap < 3; ++heap)
      for (int stone = 0; stone < game.heaps[heap]; ++stone) add(heap);
  }
};
