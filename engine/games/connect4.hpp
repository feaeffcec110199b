// Connect 4 as CodinGame plays it: 9 columns by 7 rows, and the second player may steal the
// first disc. One bit a cell, with no spare column:
//
//   54 55 56 57 58 59 60 61 62
//    .  .  .  .  .  .  .  .  .
//    9 10 11 12 13 14 15 16 17
//    0  1  2  3  4  5  6  7  8
#pragma once

#include "pocketzero/game.hpp"

constexpr uint64_t bottom_row = 511, left_column = 0x40201008040201, all_cells = ~0ULL >> 1;

// A line is four cells a step apart. For each direction, `starts` holds the cells from which one
// fits on the board. They are vectors, so that all four directions are worked on at once.
using Directions = uint64_t __attribute__((vector_size(32)));
constexpr uint64_t low_rows = left_column >> 27;
constexpr uint64_t steps[] = {1, 10, 8, 9};
constexpr uint64_t starts[] = {left_column * 63, low_rows * 63, low_rows * 504, low_rows * 511};

struct Game {
  using Move = int8_t;  // A column, or the steal.
  using Moves = pz::MoveList<Move, 10>;
  static constexpr Move steal = 9;
  static constexpr int symmetries = 2;

  uint64_t discs[2] = {};
  uint64_t threats[2] = {};  // Cells, free or not, that would give a seat four in a row.
  int ply = 0;
  bool won = false;  // By the seat that moved last.
  bool stolen = false;

  bool operator==(const Game&) const = default;
  uint64_t hash() const { return std::rotl(discs[0] * 0xff51afd7ed558ccd, 32) + discs[1]; }

  int mover() const { return ply & 1; }
  bool over() const { return won || (discs[0] | discs[1]) == all_cells; }
  int result() const { return won ? 2 * mover() - 1 : 0; }

  // The lowest free cell of each column.
  uint64_t playable() const {
    const uint64_t taken = discs[0] | discs[1];
    return (taken << 9 | bottom_row) & ~taken & all_cells;
  }
  uint64_t landing(Move column) const { return playable() & left_column << column; }

  Moves moves_onto(uint64_t cells) const {
    Moves list;
    for (; cells; cells &= cells - 1) list.add(std::countr_zero(cells) % 9);
    if (ply == 1) list.add(steal);
    return list;
  }
  Moves moves() const { return moves_onto(playable()); }

  // Win at once, or else block, and never play right below a cell that wins for the opponent.
  Moves candidates() const {
    const uint64_t free = playable(), danger = threats[!mover()];
    const uint64_t wins = free & threats[mover()], blocks = free & danger;
    const uint64_t safe = (blocks ? blocks : free) & ~(danger >> 9);
    const uint64_t forced = wins ? wins : blocks ? blocks : safe ? 0 : free;
    return moves_onto(forced ? forced & -forced : safe);
  }

  void play(Move move) {
    if (move == steal) {
      std::swap(discs[0], discs[1]);
      stolen = true;
    } else {
      const uint64_t cell = landing(move);
      // Fixed indices keep the position in registers.
      auto drop = [&](int seat) {
        won = cell & threats[seat], threats[seat] = completions(discs[seat] |= cell);
      };
      mover() ? drop(1) : drop(0);
    }
    ++ply;
  }

  // Shifts each line's cells onto its start, finds lines that lack one cell, and shifts back.
  static uint64_t completions(uint64_t own) {
    const Directions step{steps[0], steps[1], steps[2], steps[3]};
    const Directions start{starts[0], starts[1], starts[2], starts[3]};
    const Directions a = Directions{} + own, b = a >> step, c = b >> step, d = c >> step;
    const Directions low = a & b & start, high = c & d & start;
    const Directions cells = (high & b) | ((high & a) | ((low & d) | (low & c) << step) << step)
                                              << step;
    return cells[0] | cells[1] | cells[2] | cells[3];
  }

  std::string text(Move move) const { return move == steal ? "STEAL" : std::string(1, '0' + move); }

  static pz::Lines intro(int seat) { return {seat ? "1 0" : "0 1"}; }

  pz::Lines prompt(const std::string& last) const {
    pz::Lines lines{std::to_string(ply)};
    for (int row = 7; row--;) {
      lines.emplace_back();
      for (int cell = 9 * row; cell < 9 * row + 9; ++cell)
        lines.back() += discs[0] >> cell & 1 ? '0' : discs[1] >> cell & 1 ? '1' : '.';
    }
    lines.push_back(std::to_string(moves().count));
    for (Move column = 0; column < 9; ++column)
      if (landing(column)) lines.push_back(text(column));
    if (ply == 1) lines.push_back("-2");
    lines.push_back(last.empty() ? "-1" : last == "STEAL" ? "-2" : last);
    return lines;
  }

  static bool prompt_complete(const pz::Lines& lines) {
    return lines.size() > 8 && lines.size() == 10 + std::stoul(lines[8]);
  }

  void resync(const pz::Lines& lines) {
    for (int seat : {0, 1}) {
      discs[seat] = 0;
      for (int cell = 0; cell < 63; ++cell)
        discs[seat] |= uint64_t(lines[7 - cell / 9].at(cell % 9) == '0' + seat) << cell;
      threats[seat] = completions(discs[seat]);
    }
    ply = std::stoi(lines[0]) & 127;
    const uint64_t taken = discs[0] | discs[1];
    won = taken >> 9 & ~taken || (ply == 1 && !discs[0]);  // An impossible board counts as over.
  }

#ifndef POCKETZERO_BOT
  static std::string read_reply(const std::string& line) {
    const std::string word = line.substr(0, line.find(' '));
    return word == "-2" ? "STEAL" : word;
  }

  // Symmetry 1 is the left-right mirror.
  Game image(int symmetry) const {
    auto mirror = [](uint64_t cells) {
      uint64_t mirrored = 0;
      for (int column = 0; column < 9; ++column)
        mirrored |= (cells >> column & left_column) << (8 - column);
      return mirrored;
    };
    Game game = *this;
    if (symmetry)
      for (uint64_t* cells : {game.discs, game.discs + 1, game.threats, game.threats + 1})
        *cells = mirror(*cells);
    return game;
  }
#endif
};

struct Line {
  uint64_t cells;
  uint64_t gather;  // Multiplying by it moves the line's four bits to the top of the word.
  int first_input;
  int place;  // In LineTable::through: the value of that cell's digit.

  // The line read in base 3, with its lowest cell as the highest digit.
  int input(uint64_t ones, uint64_t twos) const {
    static constexpr uint8_t ternary[] = {0, 27, 9,  36, 3, 30, 12, 39,
                                          1, 28, 10, 37, 4, 31, 13, 40};
    return first_input + ternary[(ones & cells) * gather >> 60] +
           2 * ternary[(twos & cells) * gather >> 60];
  }
};

#ifndef POCKETZERO_BOT
// A cell as its column and its row, with 0,0 at the bottom left.
inline std::string place(int cell) { return {char('0' + cell % 9), ',', char('0' + cell / 9)}; }

inline pz::Meaning line_meaning(const Line& line, int pattern) {
  pz::Meaning meaning;
  int digit = 27;
  for (uint64_t rest = line.cells; rest; rest &= rest - 1, digit /= 3) {
    meaning.places.push_back(place(std::countr_zero(rest)));
    meaning.text += ".12"[pattern / digit % 3];
  }
  return meaning;
}

inline pz::Meaning disc_meaning(int input) {
  const char* kinds[] = {"a disc of seat 0", "a disc of seat 1", "a dead disc"};
  return {kinds[input / 63], {place(input % 63)}, {"01x"[input / 63]}};
}
#endif

// The first `Count` lines, in the order of `steps`, with 81 inputs each.
template <int Count>
struct LineTable {
  Line all[Count]{}, through[63][16]{};
  int count[63]{};

  constexpr LineTable() {
    int index = 0;
    for (int way = 0; way < 4; ++way)
      for (uint64_t rest = starts[way]; rest && index < Count; rest &= rest - 1, ++index) {
        const int start = std::countr_zero(rest), step = steps[way];
        Line& line = all[index];
        line.first_input = 81 * index;
        for (int k = 0; k < 4; ++k) {
          line.cells |= 1ULL << (start + k * step);
          line.gather |= 1ULL << (60 + k - start - k * step);
        }
        line.place = 27;
        for (int cell = start; line.place; cell += step, line.place /= 3)
          through[cell][count[cell]++] = line;
      }
  }

  // Raises one cell's digit.
  void update(uint64_t ones, uint64_t twos, int cell, int by, auto remove, auto add) const {
    for (int i = 0; i < count[cell]; ++i) {
      const int input = through[cell][i].input(ones, twos);
      remove(input);
      add(input + by * through[cell][i].place);
    }
  }
};

// One input for each pattern of each line. Digit 1 is seat 0's disc and digit 2 is seat 1's.
struct Tuples {
  static constexpr int size = 126 * 81, max_active = 126, heads = 2;
  static constexpr LineTable<126> lines{};

  static int head(const Game& game) { return game.mover(); }

  static void encode(const Game& game, auto add) {
    for (const Line& line : lines.all) add(line.input(game.discs[0], game.discs[1]));
  }

  // A steal turns a digit 1 into 2, which adds as much as a disc of seat 0 does.
  static void update(const Game& before, Game::Move move, const Game&, auto remove, auto add) {
    const bool steal = move == Game::steal;
    const int cell = std::countr_zero(steal ? before.discs[0] : before.landing(move));
    lines.update(before.discs[0], before.discs[1], cell, steal ? 1 : 1 + before.mover(), remove,
                 add);
  }

#ifndef POCKETZERO_BOT
  // A pattern means much the same in all lines of one direction and height, and a line's patterns
  // with as many discs of each side are alike.
  static void factors(int input, auto add) {
    const uint64_t cells = lines.all[input / 81].cells;
    const int start = std::countr_zero(cells), step = std::countr_zero(cells & (cells - 1)) - start;
    int discs = 0;
    for (int digits = input % 81; digits; digits /= 3) discs += digits % 3 == 2 ? 5 : digits % 3;
    add((7 * step + start / 9) * 81 + input % 81);
    add(size + input / 81 * 25 + discs);
  }

  static pz::Meaning meaning(const Game&, int input) {
    return line_meaning(lines.all[input / 81], input % 81);
  }
#endif
};

// Tuples without the upright lines, plus each column's top discs and its threats. Late in a game
// both sides run out of safe moves, and the order of the threats in a column decides who wins.
// No line sees that order.
//
// Digit 1 is whoever owns the first disc, since a steal swaps who gains from odd and even rows.
struct Threats {
  static constexpr int tops = 90 * 81, cells = tops + 9 * 64;  // Where these kinds begin.
  static constexpr int size = cells + 17 * 36, max_active = 90 + 9 + 63, heads = 3;
  static constexpr LineTable<90> lines{};

  static int head(const Game& game) { return game.ply == 1 ? 2 : game.mover() ^ game.stolen; }

  static void encode_column(const Game& game, int column, auto add) {
    const uint64_t ones = game.discs[game.stolen] >> column & left_column;
    const uint64_t free = ~(game.discs[0] | game.discs[1]) >> column & left_column;
    const int height = 7 - std::popcount(free);
    // The multiplication gathers the column into 7 bits, and the shifts keep its top three discs.
    add(tops + 64 * column + 8 * height + (ones * 0x1010101010101 >> 48 << 3 >> height & 7));

    const uint64_t first = game.threats[game.stolen] >> column & free;
    const uint64_t second = game.threats[!game.stolen] >> column & free;
    int below = 0;  // A bit for each side and parity, or 16 once the game must end lower down.
    for (uint64_t rest = first | second; rest; rest &= rest - 1) {
      const int cell = std::countr_zero(rest), row = cell / 9;
      const int sides = (first >> cell & 1) + 2 * (second >> cell & 1);
      const int stacked = ((first & first << 9) | (second & second << 9)) >> cell & 1;
      const int gap = std::min(row - height, 2);
      add(cells + 36 * below + 12 * (sides - 1) + 6 * (row % 2) + 3 * stacked + gap);
      below = below == 16 || sides == 3 || stacked ? 16 : below | sides << row % 2 * 2;
    }
  }

  static void encode(const Game& game, auto add) {
    for (const Line& line : lines.all)
      add(line.input(game.discs[game.stolen], game.discs[!game.stolen]));
    for (int column = 0; column < 9; ++column) encode_column(game, column, add);
  }

  static void update(const Game& before, Game::Move move, const Game& next, auto remove, auto add) {
    if (move == Game::steal) return;
    const int mover = before.mover(), first = before.stolen;
    const uint64_t cell = before.landing(move), taken = before.discs[0] | before.discs[1];
    lines.update(before.discs[first], before.discs[!first], std::countr_zero(cell),
                 1 + (mover ^ first), remove, add);
    uint64_t changed = cell | (next.threats[mover] & ~before.threats[mover] & ~taken);
    while (changed) {
      const int column = std::countr_zero(changed) % 9;
      changed &= ~(left_column << column);
      encode_column(before, column, remove);
      encode_column(next, column, add);
    }
  }

#ifndef POCKETZERO_BOT
  static void factors(int input, auto add) {
    if (input < tops) Tuples::factors(input, add);
  }

  // A threat's input does not tell its column, so equal threats in several columns share it.
  static pz::Lines threat_places(const Game& game, int input) {
    const uint64_t taken = game.discs[0] | game.discs[1];
    pz::Lines places;
    for (int column = 0; column < 9; ++column) {
      uint64_t rest = (game.threats[0] | game.threats[1]) & ~taken & left_column << column;
      encode_column(game, column, [&](int found) {
        if (found == input) places.push_back(place(std::countr_zero(rest)));
        if (found >= cells) rest &= rest - 1;
      });
    }
    return places;
  }

  static pz::Meaning meaning(const Game& game, int input) {
    using std::to_string;
    if (input < tops) return line_meaning(lines.all[input / 81], input % 81);
    if (input < cells) {
      const int height = (input -= tops) / 8 % 8;
      std::string text = "a column of " + to_string(height) + (height ? ", from the top " : "");
      for (int disc = 0; disc < std::min(height, 3); ++disc) text += "21"[input >> (2 - disc) & 1];
      return {text, {place(input / 64 + 9 * std::max(0, height - 1))}};
    }
    const char* sides[] = {"side 1", "side 2", "both sides"};
    const char* marks[] = {"T1", "T2", "T12"};
    const pz::Lines places = threat_places(game, input);
    input -= cells;
    return {std::string("a threat of ") + sides[input / 12 % 3] + " on an " +
                (input / 6 % 2 ? "odd" : "even") + " row" + (input / 3 % 2 ? ", stacked" : "") +
                ", gap " + (input % 3 == 2 ? "2 or more" : to_string(input % 3)) + ", below " +
                to_string(input / 36),
            places, marks[input / 12 % 3]};
  }
#endif
};

// One input for each cell and seat.
struct Cells {
  static constexpr int size = 2 * 63, max_active = 63, heads = 2;

  static int head(const Game& game) { return game.mover(); }

  static void encode(const Game& game, auto add) {
    for (int seat : {0, 1})
      for (uint64_t rest = game.discs[seat]; rest; rest &= rest - 1)
        add(63 * seat + std::countr_zero(rest));
  }

  static void update(const Game& before, Game::Move move, const Game&, auto remove, auto add) {
    const int cell = std::countr_zero(move == Game::steal ? before.discs[0] : before.landing(move));
    if (move == Game::steal) remove(cell);
    add(63 * before.mover() + cell);
  }

#ifndef POCKETZERO_BOT
  static pz::Meaning meaning(const Game&, int input) { return disc_meaning(input); }
#endif
};

// Cells, with a third kind for a disc whose every line holds an enemy disc.
struct DeadDiscs {
  static constexpr int size = 3 * 63, max_active = 63, heads = 2;

  static int head(const Game& game) { return game.mover(); }

  static void encode(const Game& game, auto add) {
    for (int seat : {0, 1}) {
      const uint64_t room = ~game.discs[!seat];
      uint64_t alive = 0;
      for (int way = 0; way < 4; ++way) {
        uint64_t lines = starts[way];
        for (int k = 0; k < 4; ++k) lines &= room >> k * steps[way];
        for (int k = 0; k < 4; ++k) alive |= lines << k * steps[way];
      }
      for (uint64_t rest = game.discs[seat]; rest; rest &= rest - 1)
        add(63 * (alive & rest & -rest ? seat : 2) + std::countr_zero(rest));
    }
  }

#ifndef POCKETZERO_BOT
  static pz::Meaning meaning(const Game&, int input) { return disc_meaning(input); }
#endif
};
