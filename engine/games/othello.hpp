// Othello as CodinGame plays it: a seat with no move is skipped. One bit a square:
//
//       a  b  c  d  e  f  g  h
//   1   0  1  2  3  4  5  6  7
//       .  .  .  .  .  .  .  .
//   8  56 57 58 59 60 61 62 63
#pragma once

#include <array>

#include "pocketzero/game.hpp"

// A vector has a lane for each of the four axes, which are shifted both ways.
using Axes = uint64_t __attribute__((vector_size(32)));
constexpr Axes steps{1, 7, 8, 9};
constexpr uint64_t inner_columns = 0x7e7e7e7e7e7e7e7e, corners = 0x8100000000000081;
constexpr Axes turnable{inner_columns, inner_columns, ~0ULL, inner_columns};
constexpr uint64_t quadrants[] = {0x0f0f0f0f, 0xf0f0f0f0, 0x0f0f0f0fULL << 32, 0xf0f0f0f0ULL << 32};

inline uint64_t united(Axes axes) { return axes[0] | axes[1] | axes[2] | axes[3]; }

// The unbroken runs of `other` that begin next to `from`, towards higher and lower squares.
struct Runs {
  Axes up, down;

  Runs(uint64_t from, uint64_t other) {
    const Axes start = Axes{} + from, discs = turnable & other, pairs = discs & discs << steps;
    up = discs & start << steps;
    down = discs & start >> steps;
    up |= discs & up << steps;
    down |= discs & down >> steps;
    for (int round = 0; round < 2; ++round) {
      up |= pairs & up << (steps + steps);
      down |= pairs >> steps & down >> (steps + steps);
    }
  }
};

inline uint64_t legal_squares(uint64_t own, uint64_t other) {
  const Runs runs(own, other);
  return united(runs.up << steps | runs.down >> steps) & ~(own | other);
}

inline uint64_t turned_discs(uint64_t square, uint64_t own, uint64_t other) {
  const Runs runs(square, other);
  return united((runs.up & (Axes)((runs.up << steps & own) != 0)) |
                (runs.down & (Axes)((runs.down >> steps & own) != 0)));
}

inline int sign_of_lead(uint64_t own, uint64_t other) {
  return std::clamp(std::popcount(own) - std::popcount(other), -1, 1);
}

// The mover's exact result, when only this square is free.
inline int solve_last(uint64_t own, uint64_t other, uint64_t square) {
  if (const uint64_t turned = turned_discs(square, own, other))
    return sign_of_lead(own | square | turned, other ^ turned);
  const uint64_t turned = turned_discs(square, other, own);
  return sign_of_lead(own ^ turned, turned ? other | square | turned : other);
}

struct Solution {
  int result;       // For the mover. Beyond the search's bounds it is only a bound itself.
  uint64_t square;  // A move that gets it.
};

// Alpha-beta to the end of the game, over the results -1, 0 and 1.
inline Solution solve_ending(uint64_t own, uint64_t other, uint64_t legal, int low, int high) {
  if (!legal) {
    const uint64_t replies = legal_squares(other, own);
    if (!replies) return {sign_of_lead(own, other), 0};
    return {-solve_ending(other, own, replies, -high, -low).result, 0};
  }
  const uint64_t free = ~(own | other);
  const int left = std::popcount(free) - 1;
  // The last move in a region tends to be worth having, so odd regions come first.
  uint64_t odd = 0;
  for (uint64_t quadrant : quadrants) odd |= std::popcount(free & quadrant) % 2 ? quadrant : 0;
  Solution best{-2, 0};
  auto is_enough = [&](uint64_t square, uint64_t mine, uint64_t theirs, uint64_t replies) {
    const int result = left == 1 ? -solve_last(theirs, mine, free ^ square)
                                 : -solve_ending(theirs, mine, replies, -high, -low).result;
    if (result > best.result) best = {result, square};
    low = std::max(low, result);
    return low >= high;
  };
  if (left < 5) {
    for (uint64_t group : {odd, ~odd})
      for (uint64_t rest = legal & group; rest; rest &= rest - 1) {
        const uint64_t square = rest & -rest, turned = turned_discs(square, own, other);
        const uint64_t mine = own | square | turned, theirs = other ^ turned;
        if (is_enough(square, mine, theirs, left > 1 ? legal_squares(theirs, mine) : 0))
          return best;
      }
    return best;
  }
  // Further from the end it pays to begin with the move that leaves the fewest replies.
  struct Child {
    uint64_t square, mine, theirs, replies;
    int cost;
  } children[16];
  int count = 0;
  for (; legal; legal &= legal - 1) {
    const uint64_t square = legal & -legal, turned = turned_discs(square, own, other);
    const uint64_t mine = own | square | turned, theirs = other ^ turned;
    const uint64_t replies = legal_squares(theirs, mine);
    const int mobility = std::popcount(replies) + std::popcount(replies & corners);
    children[count++] = {square, mine, theirs, replies,
                         2 * mobility - bool(square & odd) - bool(square & corners)};
  }
  while (count) {
    Child& next = *std::min_element(children, children + count,
                                    [](auto& a, auto& b) { return a.cost < b.cost; });
    if (is_enough(next.square, next.mine, next.theirs, next.replies)) break;
    next = children[--count];
  }
  return best;
}

inline uint64_t transposed(uint64_t squares) {
  auto swap = [&](uint64_t mask, int distance) {
    const uint64_t differ = mask & (squares ^ squares << distance);
    squares ^= differ ^ differ >> distance;
  };
  swap(0x0f0f0f0f00000000, 28);
  swap(0x3333000033330000, 14);
  swap(0x5500550055005500, 7);
  return squares;
}

// The symmetry's bits mirror top and bottom, mirror left and right, and transpose.
inline uint64_t moved(uint64_t squares, int symmetry) {
  if (symmetry & 1) squares = __builtin_bswap64(squares);
  if (symmetry & 2) squares = transposed(__builtin_bswap64(transposed(squares)));
  return symmetry & 4 ? transposed(squares) : squares;
}

struct Game {
  using Move = uint8_t;  // A square.
  using Moves = pz::MoveList<Move, 40>;
  static constexpr int symmetries = 8;
  static constexpr int solved_squares = 11;  // With no more free ones, the result is worked out.

  uint64_t own = 0x0810000000, other = 0x1008000000;  // The mover's discs, and its opponent's.
  uint64_t legal = 0x102004080000;
  uint64_t seat = 0;

  bool operator==(const Game&) const = default;
  uint64_t hash() const { return std::rotl(own * 0xff51afd7ed558ccd, 32) + other; }

  int mover() const { return seat; }
  bool over() const { return !legal; }
  int result() const { return seat ? sign_of_lead(other, own) : sign_of_lead(own, other); }
  int free_squares() const { return std::popcount(~(own | other)); }

  Moves moves() const {
    Moves list;
    for (uint64_t rest = legal; rest; rest &= rest - 1) list.add(std::countr_zero(rest));
    return list;
  }

  void play(Move move) {
    const uint64_t turned = turned_discs(1ULL << move, own, other);
    own |= turned | 1ULL << move;
    other ^= turned;
    legal = legal_squares(other, own);
    if (legal) {
      std::swap(own, other);
      seat = !seat;
    } else {
      legal = legal_squares(own, other);
    }
  }

  // Near the end, one best move is enough.
  Moves candidates() const {
    if (free_squares() > solved_squares) return moves();
    Solution best = solve_ending(own, other, legal, -1, 1);
    if (best.result > 0)
      for (Move move : moves()) {
        const Game next = pz::after(*this, move);
        if (next.over() && pz::result_for(next, seat) > 0) best.square = 1ULL << move;
      }
    Moves list;
    list.add(std::countr_zero(best.square));
    if (best.result > 0) list.wins_in = free_squares();
    return list;
  }

  uint32_t move_pattern(Move move) const {
    return (turned_discs(1ULL << move, own, other) * 0x9e3779b97f4a7c15 >> 32) + move;
  }

  std::string text(Move move) const { return {char('a' + move % 8), char('1' + move / 8)}; }

  static pz::Lines intro(int seat) { return {seat ? "1" : "0", "8"}; }

  pz::Lines prompt(const std::string&) const {
    pz::Lines lines(8);
    for (int square = 0; square < 64; ++square)
      lines[square / 8] += own >> square & 1 ? '0' + seat : other >> square & 1 ? '1' - seat : '.';
    lines.push_back(std::to_string(moves().count));
    for (Move move : moves()) lines.push_back(text(move));
    normalise(lines);
    return lines;
  }

  static bool prompt_complete(const pz::Lines& lines) {
    return lines.size() > 8 && lines.size() == 9 + std::stoul(lines[8]);
  }

  // The referee's order of the moves depends on the game's history.
  static void normalise(pz::Lines& lines) {
    if (lines.size() > 9) std::sort(lines.begin() + 9, lines.end());
  }

  void resync(const pz::Lines& lines) {
    own = other = 0;
    for (int square = 0; square < 64; ++square) {
      const char letter = lines.at(square / 8).at(square % 8);
      if (letter != '.') (letter == char('0' + seat) ? own : other) |= 1ULL << square;
    }
    legal = legal_squares(own, other);
  }

#ifndef POCKETZERO_BOT
  // Spaces count for nothing, and a message follows the word MSG.
  static std::string read_reply(const std::string& line) {
    std::string square = line.substr(0, line.find("MSG"));
    std::erase(square, ' ');
    return square;
  }
#endif

#ifndef POCKETZERO_BOT
  Game image(int symmetry) const {
    return {moved(own, symmetry), moved(other, symmetry), moved(legal, symmetry), seat};
  }
#endif
};

// From the mover's side: the discs, those beside a free square, both sides' legal moves and their
// counts, the free squares of each quadrant, and the two halves of each edge.
struct Mobility {
  static constexpr int planes = 6, most_moves = 15, half_edge_kinds = 729;
  // Where each kind of input begins. The planes come first, with 64 inputs each.
  static constexpr int half_edges = 64 * planes, counts = half_edges + 8 * half_edge_kinds;
  static constexpr int regions = counts + (most_moves + 1) * (most_moves + 1);
  static constexpr int size = regions + 4 * 17, max_active = 2 * 64 + 8 + 1 + 4, heads = 16;

  // By the stage of the game, and by who would get the last move.
  static int head(const Game& game) {
    return game.free_squares() / 8 % 8 * 2 + game.free_squares() % 2;
  }

  struct View {
    uint64_t planes[Mobility::planes];
    uint16_t inputs[16];  // The half edges, the counts, the quadrants, and three unused.
  };
  static constexpr int single_inputs = 13;

  // Five squares of the top edge from a1 and from h1, each with the square diagonal to its corner.
  static std::array<int, 2> half_edge_digits(uint64_t discs) {
    static const auto table = [] {
      std::array<std::array<uint16_t, 2>, 256> digits{};
      for (int row = 0; row < 256; ++row)
        for (int square = 0; square < 5; ++square) {
          digits[row][0] = 3 * digits[row][0] + (row >> square & 1);
          digits[row][1] = 3 * digits[row][1] + (row >> (7 - square) & 1);
        }
      return digits;
    }();
    const auto& digits = table[discs & 255];
    return {3 * digits[0] + int(discs >> 9 & 1), 3 * digits[1] + int(discs >> 14 & 1)};
  }

  static View view(const Game& game) {
    const uint64_t own = game.own, other = game.other, free = ~(own | other);
    const uint64_t beside =
        free | (free << 1 & ~0x0101010101010101) | (free >> 1 & 0x7f7f7f7f7f7f7f7f);
    const uint64_t frontier = beside | beside << 8 | beside >> 8;
    const uint64_t replies = legal_squares(other, own);
    View view{{own, other, own & frontier, other & frontier, game.legal, replies}, {}};
    const uint64_t own_across = transposed(own), other_across = transposed(other);
    for (int edge = 0; edge < 4; ++edge) {
      const auto mine = half_edge_digits(moved(edge < 2 ? own : own_across, edge % 2));
      const auto theirs = half_edge_digits(moved(edge < 2 ? other : other_across, edge % 2));
      for (int end : {0, 1})
        view.inputs[2 * edge + end] =
            half_edges + (2 * edge + end) * half_edge_kinds + mine[end] + 2 * theirs[end];
      view.inputs[9 + edge] = regions + 17 * edge + std::popcount(free & quadrants[edge]);
    }
    view.inputs[8] = counts + (most_moves + 1) * std::min(most_moves, std::popcount(game.legal)) +
                     std::min(most_moves, std::popcount(replies));
    return view;
  }

  static void encode_plane(int plane, uint64_t squares, auto add) {
    for (; squares; squares &= squares - 1) add(64 * plane + std::countr_zero(squares));
  }

  static void encode(const Game& game, auto add) {
    const View seen = view(game);
    for (int plane = 0; plane < planes; ++plane) encode_plane(plane, seen.planes[plane], add);
    for (int i = 0; i < single_inputs; ++i) add(seen.inputs[i]);
  }

  // The changes are listed first, in loops whose ends the CPU can mostly foresee.
  static void difference(const View& from, const View& to, auto remove, auto add) {
    auto only_in = [](const View& one, const View& other, auto visit) {
      uint16_t inputs[max_active + 4];
      int count = 0;
      for (int plane = 0; plane < planes; ++plane) {
        uint64_t squares = one.planes[plane] & ~other.planes[plane];
        uint16_t* next = inputs + count;
        count += std::popcount(squares);
        do
          for (int i = 0; i < 4; ++i, squares &= squares - 1)
            *next++ = 64 * plane + std::countr_zero(squares);
        while (squares);
      }
      for (int i = 0; i < single_inputs; ++i) {
        inputs[count] = one.inputs[i];
        count += one.inputs[i] != other.inputs[i];
      }
      for (int i = 0; i < count; ++i) visit(inputs[i]);
    };
    only_in(from, to, remove);
    only_in(to, from, add);
  }

#ifndef POCKETZERO_BOT
  static pz::Meaning meaning(const Game& game, int input) {
    if (input < half_edges) {
      const int plane = input / 64;
      const std::string colour = (game.mover() + plane) % 2 ? "White" : "Black";
      const char* kinds[] = {"'s disc", "'s disc beside a free square", " can move here"};
      return {colour + kinds[plane / 2], {game.text(input % 64)}, plane / 2 == 1 ? "f" : ""};
    }
    if (input < counts) {
      const int half = (input - half_edges) / half_edge_kinds;
      pz::Meaning meaning{"half an edge "};
      int digit = half_edge_kinds / 3;
      for (int square : {0, 1, 2, 3, 4, 9}) {
        meaning.text +=
            (game.mover() ? ".WB" : ".BW")[(input - half_edges) % half_edge_kinds / digit % 3];
        digit /= 3;
        const int symmetry = (half & 4) | half % 2 * 2 | half / 2 % 2;
        if (square < 8)
          meaning.places.push_back(game.text(std::countr_zero(moved(1ULL << square, symmetry))));
      }
      return meaning;
    }
    if (input < regions)
      return {std::to_string((input - counts) / (most_moves + 1)) + " moves against " +
              std::to_string((input - counts) % (most_moves + 1))};
    const uint64_t corner = corners & quadrants[(input - regions) / 17];
    return {std::to_string((input - regions) % 17) + " free squares in a quadrant",
            {game.text(std::countr_zero(corner))}};
  }
#endif
};
