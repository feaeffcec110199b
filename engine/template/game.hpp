// A small game to start from: the seats take turns to put a stone on a 6 by 6 board, and four in a
// row wins. Replace it with yours, and run `pocketzero check-game` after each change.
//
// In scope are games of two players who take turns and see everything, with chance only in the
// setup. Simultaneous moves, hidden information and dice are not.
#pragma once

#include "pocketzero/game.hpp"

constexpr int width = 6, cells = width * width;

// A position. It is copied as plain bytes, so it holds arrays and numbers, and no string or vector.
// `Game()` is the first position.
struct Game {
  using Move = int;                         // Any plain value with ==. Here it is a cell.
  using Moves = pz::MoveList<Move, cells>;  // With the most moves that a position can have.

  int8_t board[cells] = {};  // 0 is free, 1 is seat 0's stone and 2 is seat 1's.
  int ply = 0;
  bool won = false;  // By the seat that moved last.

  // The rules. Every game must end, so count the plies and cap them if a position can repeat.

  int mover() const { return ply % 2; }
  bool over() const { return won || ply == cells; }
  int result() const { return !won ? 0 : mover() == 1 ? 1 : -1; }  // For seat 0.

  // Never empty before the end. Where a side can pass, that is a move.
  Moves moves() const {
    Moves list;
    for (int cell = 0; cell < cells; ++cell)
      if (!board[cell]) list.add(cell);
    return list;
  }

  void play(Move cell) {
    board[cell] = 1 + mover();
    const int directions[4][2] = {{1, 0}, {0, 1}, {1, 1}, {1, -1}};
    for (auto [dx, dy] : directions) won |= run(cell, dx, dy) + run(cell, -dx, -dy) >= 3;
    ++ply;
  }

  // How many equal stones follow `cell` in one direction.
  int run(int cell, int dx, int dy) const {
    int length = 0;
    for (int x = cell % width + dx, y = cell / width + dy;
         x >= 0 && x < width && y >= 0 && y < width && board[y * width + x] == board[cell];
         x += dx, y += dy)
      ++length;
    return length;
  }

  // The protocol: describe what the arena's referee sends, and the bot works out the rest.

  // A move as a bot prints it, such as "c4".
  std::string text(Move cell) const { return {char('a' + cell % width), char('1' + cell / width)}; }

  // The lines that a seat gets once, before its first turn.
  static pz::Lines intro(int seat) { return {std::to_string(seat)}; }

  // The lines that the mover gets. `last` is the line that was played last, or empty at first.
  pz::Lines prompt(const std::string& last) const {
    pz::Lines lines(width);
    for (int cell = 0; cell < cells; ++cell) lines[cell / width] += ".01"[board[cell]];
    lines.push_back(last.empty() ? "none" : last);
    return lines;
  }

  // Whether a bot has read all of a turn's lines.
  static bool prompt_complete(const pz::Lines& lines) { return lines.size() == width + 1; }

#ifndef POCKETZERO_BOT
  // Optional: the position as the play page shows it. Code in this block stays out of the bot.
  pz::Lines picture() const {
    pz::Lines lines{"  "};
    for (int column = 0; column < width; ++column) lines[0] += char('a' + column);
    for (int cell = 0; cell < cells; ++cell) {
      if (cell % width == 0) lines.push_back({char('1' + cell / width), ' '});
      lines.back() += ".01"[board[cell]];
    }
    return lines;
  }
#endif

  // Optional members add a random setup, turns of several steps, symmetries, forced moves and more.
  // docs/game-interface.md in pocketzero's repository lists them.
};

// An input set: what the net sees of a position. Name each one in the YAML file.
// This one has an input for each cell and side, with the mover's stones first.
struct Stones {
  // The number of inputs, the most that are active at once, and the net's outputs.
  static constexpr int size = 2 * cells, max_active = cells, heads = 1;

  static void encode(const Game& game, auto add) {
    for (int cell = 0; cell < cells; ++cell)
      if (game.board[cell]) add(game.board[cell] == 1 + game.mover() ? cell : cells + cell);
  }
};
