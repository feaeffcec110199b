// Breakthrough, by Dan Troyka. A pawn steps one square straight or diagonally forward, and captures
// only diagonally. The first pawn on the far rank wins, and so does taking the last enemy pawn.
//
//   56 57 58 59 60 61 62 63    rank 8, seat 1's home
//    .  .  .  .  .  .  .  .
//    0  1  2  3  4  5  6  7    rank 1, seat 0's home
//
// Each turn the referee sends the opponent's move or "None", the number of legal moves, and those
// moves in any order. A move is written as in "a2b3".
#pragma once

#include "pocketzero/game.hpp"

constexpr uint64_t file_a = 0x0101010101010101, file_h = file_a << 7;
constexpr uint64_t home[] = {0xFF, 0xFFULL << 56};

// Every square moved one rank forward for `seat`, and -1, 0 or 1 files to the right.
constexpr uint64_t forward(uint64_t squares, int seat, int files) {
  squares = files < 0 ? (squares & ~file_a) >> 1 : files > 0 ? (squares & ~file_h) << 1 : squares;
  return seat ? squares >> 8 : squares << 8;
}

struct Game {
  struct Move {
    int8_t from, to;
    bool operator==(const Move&) const = default;
  };
  using Moves = pz::MoveList<Move, 48>;

  uint64_t pawns[2] = {0xFFFF, 0xFFFFULL << 48};
  int seat = 0;

  // The rules. The front pawn can always step diagonally, so a side with a pawn has a move.

  int mover() const { return seat; }
  bool over() const { return pawns[!seat] & home[seat] || !pawns[seat]; }
  int result() const { return seat ? 1 : -1; }

  Moves moves_onto(uint64_t targets) const {
    Moves list;
    for (int files : {-1, 0, 1}) {
      const uint64_t blocked = pawns[seat] | (files ? 0 : pawns[!seat]);
      for (uint64_t rest = forward(pawns[seat], seat, files) & targets & ~blocked; rest;
           rest &= rest - 1) {
        const int to = std::countr_zero(rest);
        list.add({int8_t(to - files + (seat ? 8 : -8)), int8_t(to)});
      }
    }
    return list;
  }
  Moves moves() const { return moves_onto(~0ULL); }

  void play(Move move) {
    pawns[seat] ^= 1ULL << move.from | 1ULL << move.to;
    pawns[seat ^= 1] &= ~(1ULL << move.to);
  }

  std::string text(Move move) const {
    return {char('a' + move.from % 8), char('1' + move.from / 8), char('a' + move.to % 8),
            char('1' + move.to / 8)};
  }

  // The protocol.

  static pz::Lines intro(int) { return {}; }

  pz::Lines prompt(const std::string& last) const {
    pz::Lines lines{last.empty() ? "None" : last, std::to_string(moves().count)};
    for (Move move : moves()) lines.push_back(text(move));
    normalise(lines);
    return lines;
  }

  static bool prompt_complete(const pz::Lines& lines) {
    return lines.size() > 1 && lines.size() == 2 + std::stoul(lines[1]);
  }

  static void normalise(pz::Lines& lines) {
    if (lines.size() > 2) std::sort(lines.begin() + 2, lines.end());
  }

  // All that follows is optional, and makes the bot stronger.

  // Positions that are reached twice are searched once.
  bool operator==(const Game&) const = default;
  uint64_t hash() const { return std::rotl(pawns[0] * 0xff51afd7ed558ccd, 32) + pawns[1] + seat; }

  // Forced moves: reach the far rank, or else take a pawn that is about to.
  Moves candidates() const {
    const uint64_t runners = pawns[!seat] & forward(home[seat], seat, 0);
    for (uint64_t targets : {home[!seat], runners})
      if (targets)
        if (const Moves forced = moves_onto(targets); forced.count) return forced;
    return moves();
  }

#ifndef POCKETZERO_BOT
  // The learner also sees each position mirrored from left to right.
  static constexpr int symmetries = 2;
  Game image(int symmetry) const {
    if (!symmetry) return *this;
    Game game{{0, 0}, seat};
    for (int side : {0, 1})
      for (int file = 0; file < 8; ++file)
        game.pawns[side] |= (pawns[side] >> file & file_a) << (7 - file);
    return game;
  }
#endif
};

// One input for each square and seat. The net has an output head for each seat to move.
struct Pawns {
  static constexpr int size = 2 * 64, max_active = 32, heads = 2;

  static int head(const Game& game) { return game.seat; }

  static void encode(const Game& game, auto add) {
    for (int seat : {0, 1})
      for (uint64_t rest = game.pawns[seat]; rest; rest &= rest - 1)
        add(64 * seat + std::countr_zero(rest));
  }

  // Optional: a move changes two or three inputs, which is quicker than listing them all.
  static void update(const Game& before, Game::Move move, const Game&, auto remove, auto add) {
    remove(64 * before.seat + move.from);
    add(64 * before.seat + move.to);
    if (before.pawns[!before.seat] >> move.to & 1) remove(64 * !before.seat + move.to);
  }
};

// Each pawn with its numbers of defenders and attackers. The mover plays upwards.
struct Contacts {
  static constexpr int size = 2 * 64 * 9, max_active = 32, heads = 1;

  static void encode(const Game& game, auto add) {
    auto count = [&](int seat, int square) {
      return int(forward(game.pawns[seat], seat, -1) >> square & 1) +
             int(forward(game.pawns[seat], seat, 1) >> square & 1);
    };
    for (int seat : {0, 1})
      for (uint64_t rest = game.pawns[seat]; rest; rest &= rest - 1) {
        const int square = std::countr_zero(rest);
        const int place = 64 * (seat != game.seat) + (square ^ 56 * game.seat);
        add(9 * place + 3 * count(seat, square) + count(!seat, square));
      }
  }
};
