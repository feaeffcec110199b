// Standard Connect Four: 7 columns by 6 rows, with no steal. Each column has a spare bit on top,
// which stays empty, so that no shifted line wraps around the board:
//
//    5 12 19 26 33 40 47
//    .  .  .  .  .  .  .
//    0  7 14 21 28 35 42
//
// A move is its column, from 1 to 7. Each turn the referee sends the opponent's move, or "-".
#pragma once

#include "pocketzero/game.hpp"

constexpr int columns = 7, rows = 6, stride = rows + 1;
constexpr uint64_t first_column = (1 << rows) - 1, ground = 0x40810204081;
constexpr uint64_t board = ground * first_column;
constexpr int directions[] = {stride, stride - 1, stride + 1, 1};  // The last one is upwards.

struct Game {
  using Move = int8_t;
  using Moves = pz::MoveList<Move, columns>;

  uint64_t discs[2] = {};
  uint64_t threats[2] = {};  // The free cells that would give a seat four in a row.
  int seat = 0;
  int winner = 0;  // 1 or -1 for seat 0, once there is one.

  int mover() const { return seat; }
  bool over() const { return winner || !free_cells(); }
  int result() const { return winner; }

  uint64_t free_cells() const { return board & ~discs[0] & ~discs[1]; }
  // Adding a bit to the bottom of each column carries it up to the lowest free cell.
  uint64_t playable() const { return ((discs[0] | discs[1]) + ground) & board; }
  uint64_t landing(Move column) const { return playable() & first_column << stride * column; }

  static Moves columns_of(uint64_t cells) {
    Moves list;
    for (; cells; cells &= cells - 1) list.add(std::countr_zero(cells) / stride);
    return list;
  }
  Moves moves() const { return columns_of(playable()); }

  void play(Move column) {
    const uint64_t cell = landing(column);
    if (cell & threats[seat]) winner = seat ? -1 : 1;
    discs[seat] |= cell;
    threats[seat] = fourth_cells(discs[seat]) & free_cells();
    seat ^= 1;
    threats[seat] &= ~cell;
  }

  // The cells with three of these discs in line: all on one side, or two and one.
  static uint64_t fourth_cells(uint64_t own) {
    uint64_t cells = 0;
    for (int step : directions) {
      const uint64_t two_before = own << step & own << 2 * step;
      const uint64_t two_after = own >> step & own >> 2 * step;
      cells |= two_before & (own << 3 * step | own >> step);
      cells |= two_after & (own >> 3 * step | own << step);
    }
    return cells;
  }

  std::string text(Move column) const { return {char('1' + column)}; }

  static pz::Lines intro(int) { return {}; }
  pz::Lines prompt(const std::string& last) const { return {last.empty() ? "-" : last}; }
  static bool prompt_complete(const pz::Lines&) { return true; }

  // All that follows is optional, and makes the bot stronger.

  bool operator==(const Game&) const = default;
  uint64_t hash() const { return 2 * discs[0] + discs[1]; }

  // Win, or else block. Otherwise avoid the cells right below the opponent's threats.
  Moves candidates() const {
    for (uint64_t urgent : {playable() & threats[seat], playable() & threats[!seat]})
      if (urgent) return columns_of(urgent & -urgent);
    const uint64_t safe = playable() & ~(threats[!seat] >> 1);
    return columns_of(safe ? safe : playable());
  }

#ifndef POCKETZERO_BOT
  static constexpr int symmetries = 2;
  Game image(int symmetry) const {
    if (!symmetry) return *this;
    Game game{{}, {}, seat, winner};
    for (int side : {0, 1})
      for (int column = 0; column < columns; ++column) {
        const int from = stride * column, to = stride * (columns - 1 - column);
        game.discs[side] |= (discs[side] >> from & first_column) << to;
        game.threats[side] |= (threats[side] >> from & first_column) << to;
      }
    return game;
  }
#endif
};

// The 48 lines of four cells that are not upright, and for each cell those that pass through it.
constexpr struct Fours {
  struct Crossing {
    int line, digit;  // The value of the cell's digit in that line's pattern.
  };
  static constexpr int count = 48, patterns = 81;
  int start[count]{}, step[count]{};
  Crossing crossings[columns * stride][12]{};
  int crossed[columns * stride]{};

  constexpr Fours() {
    int line = 0;
    for (int way : {directions[0], directions[1], directions[2]})
      for (uint64_t starts = board & board >> way & board >> 2 * way & board >> 3 * way; starts;
           starts &= starts - 1) {
        start[line] = std::countr_zero(starts);
        step[line] = way;
        for (int cell = start[line], digit = 1; digit < patterns; cell += way, digit *= 3)
          crossings[cell][crossed[cell]++] = {line, digit};
        ++line;
      }
  }

  // A line's pattern is read in base 3: 0 for a free cell, and 1 or 2 for a seat's disc.
  int input(const Game& game, int line) const {
    int pattern = 0;
    for (int k = 3; k >= 0; --k) {
      const int cell = start[line] + k * step[line];
      pattern = 3 * pattern + (game.discs[0] >> cell & 1) + 2 * (game.discs[1] >> cell & 1);
    }
    return patterns * line + pattern;
  }
} fours;

// The pattern of each of those lines, the discs of each column, and each threat. A game is mostly
// decided by the rows of the threats, and by which lie below others in their column.
struct LinesAndThreats {
  static constexpr int stacks = 1 << stride;  // A column's discs of seat 0, under a bit on top.
  static constexpr int kinds = 3 * rows * 3;  // A threat's seats, its row, and the gap below it.
  static constexpr int first_stack = Fours::count * Fours::patterns;
  static constexpr int first_threat = first_stack + columns * stacks;
  static constexpr int size = first_threat + 16 * kinds;
  static constexpr int max_active = Fours::count + columns + columns * rows, heads = 2;

  static int head(const Game& game) { return game.seat; }

  static void encode_column(const Game& game, int column, auto add) {
    const auto part = [&](uint64_t cells) { return int(cells >> stride * column & first_column); };
    const int height = std::popcount(unsigned(part(game.discs[0] | game.discs[1])));
    add(first_stack + stacks * column + (1 << height | part(game.discs[0])));

    const int of_seat0 = part(game.threats[0]), of_seat1 = part(game.threats[1]);
    int below = 0;  // The threats so far: a bit for each seat, on odd and on even rows.
    for (unsigned rest = of_seat0 | of_seat1; rest; rest &= rest - 1) {
      const int row = std::countr_zero(rest), gap = std::min(row - height, 2);
      const int seats = (of_seat0 >> row & 1) + 2 * (of_seat1 >> row & 1);
      add(first_threat + kinds * below + 3 * (rows * (seats - 1) + row) + gap);
      below |= seats << 2 * (row % 2);
    }
  }

  static void encode(const Game& game, auto add) {
    for (int line = 0; line < Fours::count; ++line) add(fours.input(game, line));
    for (int column = 0; column < columns; ++column) encode_column(game, column, add);
  }

  static void update(const Game& before, Game::Move move, const Game& next, auto remove, auto add) {
    const int cell = std::countr_zero(before.landing(move));
    for (int i = 0; i < fours.crossed[cell]; ++i) {
      const auto [line, digit] = fours.crossings[cell][i];
      const int input = fours.input(before, line);
      remove(input);
      add(input + digit * (1 + before.seat));
    }
    const uint64_t changed =
        1ULL << cell | (next.threats[before.seat] ^ before.threats[before.seat]);
    for (int column = 0; column < columns; ++column)
      if (changed >> stride * column & first_column) {
        encode_column(before, column, remove);
        encode_column(next, column, add);
      }
  }

#ifndef POCKETZERO_BOT
  // A pattern means much the same in all lines of one direction and height.
  static void factors(int input, auto add) {
    if (input >= first_stack) return;
    const int line = input / Fours::patterns;
    const int kind = stride * fours.step[line] + fours.start[line] % stride;
    add(Fours::patterns * kind + input % Fours::patterns);
  }
#endif
};
