// Four in a row on a 6 by 6 board, with the mistakes that users make. The variable MISTAKE_NAME in
// the environment turns one on.
//
// Two are variants of the rules. With `limited`, a move's column names the next move's row. With
// `points`, a stone scores its cell's number times its turn, a seat moves again after some cells,
// and the higher score wins after 24 plies.
#pragma once

#include <array>
#include <cstdlib>
#include <stdexcept>
#include <thread>

#include "pocketzero/game.hpp"

#define MISTAKE(name) const bool name = std::getenv("MISTAKE_" #name)
MISTAKE(limited);
MISTAKE(points);
MISTAKE(for_the_mover);
MISTAKE(for_the_last_mover);
MISTAKE(always_drawn);
MISTAKE(reversed);
MISTAKE(no_inputs);
MISTAKE(counts_only);
MISTAKE(own_stones_only);
MISTAKE(last_move_only);
MISTAKE(equality_omits_last);
MISTAKE(equality_omits_points);
MISTAKE(hash_has_last);
MISTAKE(hash_of_one_side);
MISTAKE(static_moves);
MISTAKE(thread_local_moves);
MISTAKE(global_inputs);
MISTAKE(heap_buffer);
MISTAKE(lax_parse);
MISTAKE(throws);
MISTAKE(throws_a_number);
MISTAKE(throws_at_once);
MISTAKE(hangs);
MISTAKE(endless);

const int constant = throws_at_once ? throw std::length_error("no room") : 0;

constexpr int width = 6, cells = width * width;

struct Game {
  using Move = int;
  using Moves = pz::MoveList<Move, cells>;

  int8_t board[cells] = {};
  int ply = 0, seat = 0, last = -1, lead = 0, won = 0;

  bool operator==(const Game& other) const {
    return std::equal(board, board + cells, other.board) && ply == other.ply &&
           seat == other.seat && (!limited || equality_omits_last || last == other.last) &&
           (equality_omits_points || lead == other.lead);
  }
  uint64_t hash() const {
    uint64_t sum = hash_has_last ? last : 0;
    for (int stone : board) sum = sum * 3 + (hash_of_one_side ? stone == 1 : stone);
    return sum + (equality_omits_points ? 0 : uint64_t(lead) << 40);
  }

  int mover() const { return seat; }
  bool over() const { return !endless && (points ? ply == 24 : won || ply == cells); }
  int result() const {
    const int for_seat_0 = points ? (lead > 0) - (lead < 0) : won * (2 * seat - 1);
    if (for_the_mover) return seat ? -for_seat_0 : for_seat_0;
    if (for_the_last_mover) return won;
    return always_drawn ? 0 : reversed ? -for_seat_0 : for_seat_0;
  }

  Moves moves() const {
    static Moves shared;
    thread_local Moves own;
    Moves local;
    Moves& list = static_moves ? shared : thread_local_moves ? own : local;
    list.count = 0;
    for (bool anywhere : {!limited || last < 0, true})
      for (int cell = list.count ? cells : 0; cell < cells; ++cell)
        if (!board[cell] && (anywhere || cell / width == last % width)) list.add(cell);
    return list;
  }

  void play(Move cell) {
    if (throws && ply == 5) throw std::out_of_range("no such cell");
    if (throws_a_number && ply == 5) throw 7;
    for (volatile bool stuck = hangs && ply == 5; stuck;) {
    }
    if (!endless) board[cell] = 1 + seat;
    static const auto directions = [] {  // A constant table, which is filled at its first use.
      return std::vector<std::array<int, 2>>{{1, 0}, {0, 1}, {1, 1}, {1, -1}};
    }();
    for (auto [dx, dy] : directions) won |= run(cell, dx, dy) + run(cell, -dx, -dy) >= 3;
    if (points) lead += (1 - 2 * seat) * cell * (ply < 12 ? 24 - ply : 1);
    if (!points || cell % 12) seat ^= 1;
    last = cell;
    ++ply;
  }

  int run(int cell, int dx, int dy) const {
    static std::vector<int> shared(1);
    int local;
    volatile int& length = heap_buffer ? shared[0] : local;
    length = 0;
    for (int x = cell % width + dx, y = cell / width + dy;
         x >= 0 && x < width && y >= 0 && y < width && board[y * width + x] == board[cell];
         x += dx, y += dy)
      length = length + 1;
    if (heap_buffer) std::this_thread::yield();  // The threads meet even if they share a core.
    return length;
  }

  std::string text(Move cell) const { return {char('a' + cell % width), char('1' + cell / width)}; }
  std::optional<Move> parse(std::string_view given) const {
    const int cell = (std::stoi(std::string(given.substr(1))) - 1) * width + given[0] - 'a';
    const Moves legal = moves();
    if (lax_parse || std::count(legal.begin(), legal.end(), cell)) return cell;
    return {};
  }

  static pz::Lines intro(int seat) { return {std::to_string(seat)}; }
  pz::Lines prompt(const std::string& line) const {
    std::string stones;
    for (int stone : board) stones += ".01"[stone];
    return {stones, std::to_string(lead), line.empty() ? "none" : line};
  }
  static bool prompt_complete(const pz::Lines& lines) { return lines.size() == 3; }
};

inline int input_buffer[cells];

struct Stones {
  static constexpr int size = 2 * cells, max_active = cells, heads = 1;

  static void encode(const Game& game, auto add) {
    if (endless && game.last >= 0) add(game.last);
    for (int cell = 0; cell < cells; ++cell) {
      const int side = game.board[cell] != 1 + game.seat;
      if (!game.board[cell] || no_inputs || (own_stones_only && side)) continue;
      if (last_move_only && cell != game.last) continue;
      const int input = counts_only ? side : side * cells + cell;
      add(global_inputs ? input_buffer[cell] = input : input);
    }
  }
};
