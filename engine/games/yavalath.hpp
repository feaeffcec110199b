// Yavalath: four in a row wins, three in a row loses, and the second player may steal the first
// stone. With u = x + max(0, y - 4), the cell (u, y) is bit (u + 13 y) mod 61:
//
//            0  1  2  3  4
//          13 14 15 16 17 18
//         26 27 28 29 30 31 32         Copies of the hexagon tile the plane, so no two cells share
//       39 40 41 42 43 44 45 46        a bit, and a step along a line is a rotation of 61 bits
//      52 53 54 55 56 57 58 59 60      by 1, 13 or 14.
//        5  6  7  8  9 10 11 12
//         19 20 21 22 23 24 25
//          33 34 35 36 37 38
//            47 48 49 50 51
#pragma once

#include <array>
#include <utility>

#include "pocketzero/game.hpp"

constexpr uint64_t all_cells = (1ULL << 61) - 1;
constexpr int steps[] = {1, 13, 14};

constexpr int cell_at(int u, int y) {
  return u < 0 || u > 8 || y < 0 || y > 8 || u > y + 4 || y > u + 4 ? -1 : (u + 13 * y) % 61;
}
constexpr int row_start(int y) { return y > 4 ? y - 4 : 0; }

constexpr struct Hexagon {
  int u[61]{}, y[61]{}, number[61]{};  // Numbers go row by row from the top left.
  uint64_t has_next[3]{}, has_previous[3]{};

  constexpr int along(int cell, int way, int by) const {
    return cell_at(u[cell] + by * (way != 1), y[cell] + by * (way != 0));
  }

#ifndef POCKETZERO_BOT
  int numbered(int wanted) const { return std::find(number, number + 61, wanted) - number; }
#endif

  constexpr Hexagon() {
    for (int place = 0, count = 0; place < 81; ++place)
      if (const int cell = cell_at(place % 9, place / 9); cell >= 0) {
        u[cell] = place % 9, y[cell] = place / 9, number[cell] = count++;
        for (int way = 0; way < 3; ++way) {
          has_next[way] |= uint64_t(along(cell, way, 1) >= 0) << cell;
          has_previous[way] |= uint64_t(along(cell, way, -1) >= 0) << cell;
        }
      }
  }
} hexagon;

// For each direction, in one vector, the cells that have one of `cells` 1, 2 or 3 steps away.
struct Around {
  using Ways = uint64_t __attribute__((vector_size(32)));
  Ways ahead[4], behind[4];

  explicit Around(uint64_t cells) {
    const Ways step{1, 13, 14, 1};
    const Ways next{hexagon.has_next[0], hexagon.has_next[1], hexagon.has_next[2], 0};
    const Ways previous{hexagon.has_previous[0], hexagon.has_previous[1], hexagon.has_previous[2],
                        0};
    ahead[0] = behind[0] = Ways{} + cells;
    for (int k = 0; k < 3; ++k) {
      ahead[k + 1] = (ahead[k] >> step | ahead[k] << (61 - step)) & next;
      behind[k + 1] = (behind[k] << step | behind[k] >> (61 - step)) & previous;
    }
  }

  static uint64_t any(Ways cells) { return cells[0] | cells[1] | cells[2]; }
};

struct Game {
  using Move = int8_t;  // A cell. The steal is the cell of seat 0's stone.
  using Moves = pz::MoveList<Move, 61>;
  static constexpr int symmetries = 12;
  static constexpr int threat_depth = 4;  // Threats in a row that candidates() looks through.

  uint64_t stones[2] = {};
  uint64_t fours[2] = {}, threes[2] = {};  // Cells, free or not, that would make such a row.
  int ply = 0;
  int outcome = 0;  // For seat 0, once a row is made.

  bool operator==(const Game&) const = default;
  uint64_t hash() const { return std::rotl(stones[0] * 0xff51afd7ed558ccd, 32) + stones[1]; }

  int mover() const { return ply & 1; }
  bool over() const { return outcome || !free(); }
  int result() const { return outcome; }

  uint64_t free() const { return all_cells & ~(stones[0] | stones[1]); }
  uint64_t legal() const { return ply == 1 ? all_cells : free(); }

  static Moves moves_onto(uint64_t cells) {
    Moves list;
    for (; cells; cells &= cells - 1) list.add(std::countr_zero(cells));
    return list;
  }
  Moves moves() const { return moves_onto(legal()); }

  // Win at once or by a run of threats. Otherwise block, and make no three.
  Moves candidates() const {
    const uint64_t wins = free() & fours[mover()], blocks = free() & fours[!mover()];
    if (wins) return moves_onto(wins & -wins);
    if (const uint64_t threat = winning_threat(threat_depth)) {
      Moves list = moves_onto(threat);
      list.wins_in = 2 * threat_depth + 1;
      return list;
    }
    const uint64_t needed = blocks ? blocks : legal(), safe = needed & ~threes[mover()];
    return moves_onto(!safe ? needed & -needed : blocks ? safe & -safe : safe);
  }

  // The cells that make X.XX or XX.X, so that the opponent must fill the gap.
  uint64_t threats() const {
    const Around own(stones[mover()]), gap(free());
    auto one_way = [](auto* ahead, auto* behind, auto* gap_ahead, auto* gap_behind) {
      return (gap_ahead[1] & ahead[2] & ahead[3]) | (behind[2] & gap_behind[1] & ahead[1]) |
             (behind[3] & gap_behind[2] & behind[1]);
    };
    return Around::any(one_way(own.ahead, own.behind, gap.ahead, gap.behind) |
                       one_way(own.behind, own.ahead, gap.behind, gap.ahead)) &
           free() & ~threes[mover()];
  }

  // The first of up to `depth` threats, after the last of which the opponent has two gaps to fill
  // or one that makes a three. 0 if there is none.
  uint64_t winning_threat(int depth) const {
    const uint64_t blocks = free() & fours[!mover()];
    if (blocks & (blocks - 1)) return 0;
    for (uint64_t rest = threats() & (blocks ? blocks : all_cells); rest; rest &= rest - 1) {
      Game next = pz::after(*this, std::countr_zero(rest));
      const uint64_t gaps = next.fours[mover()] & next.free();
      if (gaps & (gaps - 1) || gaps & threes[!mover()]) return rest & -rest;
      if (depth == 1) continue;
      next.play(std::countr_zero(gaps));
      if (next.winning_threat(depth - 1)) return rest & -rest;
    }
    return 0;
  }

  void play(Move move) {
    const uint64_t cell = 1ULL << move;
    const int seat = mover();
    outcome = (cell & fours[seat] ? 1 : cell & threes[seat] ? -1 : 0) * (1 - 2 * seat);
    stones[!seat] &= ~cell;
    set(seat, stones[seat] | cell);
    ++ply;
  }

  void set(int seat, uint64_t cells) {
    const Around own(stones[seat] = cells);
    const auto ahead = own.ahead[1] & own.ahead[2], behind = own.behind[1] & own.behind[2];
    fours[seat] = Around::any((ahead & (own.ahead[3] | own.behind[1])) |
                              (behind & (own.behind[3] | own.ahead[1])));
    threes[seat] = Around::any(ahead | behind | (own.ahead[1] & own.behind[1]));
  }

  std::string text(Move cell) const {
    const int y = hexagon.y[cell];
    return {char('0' + hexagon.u[cell] - row_start(y)), ' ', char('0' + y)};
  }

  std::optional<Move> parse(std::string_view text) const {
    if (text.size() != 3 || text[0] < '0' || text[1] != ' ') return {};
    const int y = text[2] - '0', cell = cell_at(text[0] - '0' + row_start(y), y);
    if (cell < 0 || !(legal() >> cell & 1)) return {};
    return cell;
  }

  static pz::Lines intro(int seat) { return {seat ? "2" : "1"}; }

  pz::Lines prompt(const std::string& last) const {
    pz::Lines lines(11);
    lines[0] = "9";
    for (int place = 0; place < 81; ++place)
      if (const int cell = cell_at(place % 9, place / 9); cell >= 0)
        lines[1 + place / 9] +=
            '0' + (stones[mover()] >> cell & 1) + 2 * (stones[!mover()] >> cell & 1);
    lines[10] = last.empty() ? "-1 -1" : last;
    return lines;
  }

  static bool prompt_complete(const pz::Lines& lines) { return lines.size() == 11; }

  void resync(const pz::Lines& lines) {
    uint64_t shown[2] = {};
    for (int cell = 0; cell < 61; ++cell) {
      const char digit = lines[1 + hexagon.y[cell]].at(text(cell)[0] - '0');
      shown[mover() ^ (digit == '2')] |= uint64_t(digit != '0') << cell;
    }
    for (int seat : {0, 1}) set(seat, shown[seat]);
    if (std::popcount(shown[0] | shown[1]) > 1 && ply == 1) ply = 3;
  }

#ifndef POCKETZERO_BOT
  static std::string read_reply(const std::string& line) {
    return line.size() > 3 && line[3] == ' ' ? line.substr(0, 3) : line;
  }

  // Symmetry s turns the board s times by 60 degrees, and from 6 on mirrors it first.
  Game image(int symmetry) const {
    static constexpr auto images = [] {
      std::array<std::array<int8_t, 61>, 12> table{};
      for (int s = 0; s < 12; ++s)
        for (int cell = 0; cell < 61; ++cell) {
          int u = hexagon.u[cell] - 4, y = hexagon.y[cell] - 4;
          if (s >= 6) std::swap(u, y);
          for (int turn = 0; turn < s % 6; ++turn) y = std::exchange(u, u - y);
          table[s][cell] = cell_at(u + 4, y + 4);
        }
      return table;
    }();
    Game game = *this;
    for (int seat : {0, 1}) {
      uint64_t cells = 0;
      for (uint64_t rest = stones[seat]; rest; rest &= rest - 1)
        cells |= 1ULL << images[symmetry][std::countr_zero(rest)];
      game.set(seat, cells);
    }
    return game;
  }
#endif
};

// The lines of four go by direction, and then by their first cell's number.
constexpr struct LineTable {
  int16_t first_input[3][61]{};  // Of the line that starts at a cell, or -1.

  constexpr LineTable() {
    for (int way = 0, count = 0; way < 3; ++way)
      for (int place = 0; place < 81; ++place)
        if (const int cell = cell_at(place % 9, place / 9); cell >= 0)
          first_input[way][cell] = hexagon.along(cell, way, 3) < 0 ? -1 : 81 * count++;
  }
} line_table;

// One input for each pattern of each line. Digit 1 is seat 0's stone, and 2 is seat 1's.
struct Tuples {
  static constexpr int size = 102 * 81, max_active = 102, heads = 2;

  // The line from `cell` in base 3, with that cell as the highest digit. The rotation brings it to
  // bit 0, and the multiplication gathers its four bits at the top of the word.
  static int pattern(const Game& game, int way, int cell) {
    static constexpr uint8_t ternary[] = {0, 27, 9,  36, 3, 30, 12, 39,
                                          1, 28, 10, 37, 4, 31, 13, 40};
    uint64_t line = 0, gather = 0;
    for (int k = 0; k < 4; ++k) {
      line |= 1ULL << k * steps[way];
      gather |= 1ULL << (60 + k - k * steps[way]);
    }
    auto digits = [&](uint64_t stones) {
      return ternary[((stones >> cell | stones << (61 - cell)) & line) * gather >> 60];
    };
    return digits(game.stones[0]) + 2 * digits(game.stones[1]);
  }

  static int head(const Game& game) { return game.mover(); }

  static void encode(const Game& game, auto add) {
#pragma GCC unroll 3
    for (int way = 0; way < 3; ++way)
      for (int cell = 0; cell < 61; ++cell)
        if (const int first = line_table.first_input[way][cell]; first >= 0)
          add(first + pattern(game, way, cell));
  }

  // A steal turns a digit 1 into 2, which adds as much as a stone of seat 0 does.
  static void update(const Game& before, Game::Move move, const Game&, auto remove, auto add) {
    const int rise = before.free() >> move & 1 ? 1 + before.mover() : 1;
#pragma GCC unroll 3
    for (int way = 0; way < 3; ++way)
      for (int cell = move, place = 27; place; place /= 3) {
        if (const int first = line_table.first_input[way][cell]; first >= 0) {
          const int input = first + pattern(before, way, cell);
          remove(input);
          add(input + rise * place);
        }
        cell += cell < steps[way] ? 61 - steps[way] : -steps[way];
      }
  }

#ifndef POCKETZERO_BOT
  // Rows are alike if they have one pattern, or one line and as many stones of each side.
  static void factors(int input, auto add) {
    int stones = 0;
    for (int digits = input % 81; digits; digits /= 3) stones += digits % 3 == 2 ? 5 : digits % 3;
    add(input % 81);
    add(81 + input / 81 * 25 + stones);
  }

  static pz::Meaning meaning(const Game& game, int input) {
    const int16_t* firsts = line_table.first_input[0];
    const int line = std::find(firsts, firsts + 3 * 61, input / 81 * 81) - firsts;
    pz::Meaning meaning;
    for (int k = 0, digit = 27; k < 4; ++k, digit /= 3) {
      meaning.places.push_back(game.text(hexagon.along(line % 61, line / 61, k)));
      meaning.text += ".12"[input % 81 / digit % 3];
    }
    return meaning;
  }
#endif
};

// Tuples, plus what each free cell means to both sides along all its lines, which no one line sees.
// Digit 1 is whoever owns the first stone, so a game with a steal teaches those without.
struct Threats {
  static constexpr int size = Tuples::size + 61 * 64, max_active = 102 + 61, heads = 3;

  static int first(const Game& game) { return (std::popcount(game.free()) + game.ply + 1) & 1; }
  static int head(const Game& game) { return game.ply == 1 ? 2 : game.mover() ^ first(game); }

  static Game unstolen(const Game& game) {
    const int seat = first(game);
    Game plain;
    plain.stones[0] = game.stones[seat], plain.stones[1] = game.stones[!seat];
    plain.ply = game.ply - seat;
    return plain;
  }

  // For each side, the free cells that make a three, that make a threat, and that are its gap.
  struct Marks {
    uint64_t of[6];

    explicit Marks(const Game& game) {
      const Around gap(game.free());
      const Around::Ways one{1, 13, 14, 1}, two = 2 * one;
      auto turned = [](auto cells, auto by) { return cells << by | cells >> (61 - by); };
#pragma GCC unroll 2
      for (int side = 0; side < 2; ++side) {
        const int seat = side ^ first(game);
        const Around own(game.stones[seat]);
        const uint64_t safe = game.free() & ~game.threes[seat];
        // Threats whose gap is one or two steps ahead, and those with it behind.
        const auto near = safe & gap.ahead[1] & own.ahead[2] & (own.ahead[3] | own.behind[1]);
        const auto far = safe & gap.ahead[2] & own.ahead[1] & own.ahead[3];
        const auto back = safe & gap.behind[1] & own.behind[2] & (own.behind[3] | own.ahead[1]);
        const auto far_back = safe & gap.behind[2] & own.behind[1] & own.behind[3];
        of[3 * side] = game.free() & game.threes[seat];
        of[3 * side + 1] = Around::any(near | far | back | far_back);
        of[3 * side + 2] =
            all_cells & Around::any(turned(near, one) | turned(far, two) | turned(back, 61 - one) |
                                    turned(far_back, 61 - two));
      }
    }

    void encode(uint64_t cells, auto add) const {
      for (cells &= of[0] | of[1] | of[2] | of[3] | of[4] | of[5]; cells; cells &= cells - 1) {
        const int cell = std::countr_zero(cells);
        int code = 0;
        for (int i = 0; i < 6; ++i) code |= (of[i] >> cell & 1) << i;
        add(Tuples::size + 64 * hexagon.number[cell] + code);
      }
    }
  };

  struct Prepared {
    Game game;
    Marks marks;
  };
  static Prepared prepare(const Game& game) { return {unstolen(game), Marks(game)}; }

  static void encode(const Game& game, auto add) {
    Tuples::encode(unstolen(game), add);
    Marks(game).encode(all_cells, add);
  }

  static void update(const Prepared& before, Game::Move move, const Game& next, auto remove,
                     auto add) {
    if (!(before.game.free() >> move & 1)) return;
    Tuples::update(before.game, move, next, remove, add);
    const Marks marks(next);
    uint64_t changed = 0;
    for (int i = 0; i < 6; ++i) changed |= before.marks.of[i] ^ marks.of[i];
    before.marks.encode(changed, remove);
    marks.encode(changed, add);
  }

#ifndef POCKETZERO_BOT
  static void factors(int input, auto add) {
    if (input < Tuples::size) return Tuples::factors(input, add);
    add(size + (input - Tuples::size) % 64);
  }

  static pz::Meaning meaning(const Game& game, int input) {
    if (input < Tuples::size) return Tuples::meaning(game, input);
    const char* kinds[] = {"a three", "a threat", "the gap of a threat"};
    input -= Tuples::size;
    pz::Meaning meaning{"", {game.text(hexagon.numbered(input / 64))}};
    for (int i = 0; i < 6; ++i)
      if (input >> i & 1)
        meaning.text += std::string(meaning.text.empty() ? "" : ", ") + kinds[i % 3] + " of side " +
                        char('1' + i / 3);
    return meaning;
  }
#endif
};

// One input for each cell and seat.
struct Cells {
  static constexpr int size = 2 * 61, max_active = 61, heads = 2;

  static int head(const Game& game) { return game.mover(); }

  static void encode(const Game& game, auto add) {
    for (int seat : {0, 1})
      for (uint64_t rest = game.stones[seat]; rest; rest &= rest - 1)
        add(61 * seat + hexagon.number[std::countr_zero(rest)]);
  }

  static void update(const Game& before, Game::Move move, const Game&, auto remove, auto add) {
    if (before.stones[0] >> move & 1) remove(hexagon.number[move]);
    add(61 * before.mover() + hexagon.number[move]);
  }

#ifndef POCKETZERO_BOT
  static pz::Meaning meaning(const Game& game, int input) {
    const std::string seat = std::to_string(input / 61);
    return {"a stone of seat " + seat, {game.text(hexagon.numbered(input % 61))}, seat};
  }
#endif
};
