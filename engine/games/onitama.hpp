// Onitama as CodinGame plays it: seat 0 always starts, a side with no move passes and still trades
// a card, and the game is drawn after 200 plies.
//
//   20 21 22 23 24    rank 5, seat 1's, with its temple on 22
//    .  .  .  .  .
//    0  1  2  3  4    rank 1, seat 0's, with its temple on 2
#pragma once

#include <cstdio>

#include "pocketzero/game.hpp"
#include "pocketzero/lanes.hpp"

// Each card's steps for seat 0, as dx and dy, in the protocol's order. Seat 1 negates them.
constexpr int8_t cards[16][8] = {
    {-1, 1, -1, -1, 1, 0},         // Eel
    {-1, -1, 0, 1, 1, -1},         // Crane
    {-2, 0, -1, 1, 1, -1},         // Frog
    {-1, 0, 0, 1, 0, -1},          // Horse
    {-1, 0, 0, 1, 1, 0},           // Boar
    {-1, -1, -1, 0, 1, 0, 1, 1},   // Rooster
    {-2, 0, 0, 1, 2, 0},           // Crab
    {0, 1, 0, -1, 1, 0},           // Ox
    {-1, 0, 1, 1, 1, -1},          // Cobra
    {-1, -1, 1, 1, 2, 0},          // Rabbit
    {-2, 1, -1, -1, 1, -1, 2, 1},  // Dragon
    {-1, 1, -1, -1, 1, 1, 1, -1},  // Monkey
    {-1, 1, -1, 0, 1, 0, 1, -1},   // Goose
    {-1, 1, -1, 0, 1, 1, 1, 0},    // Elephant
    {-1, 1, 0, -1, 1, 1},          // Mantis
    {0, -1, 0, 2},                 // Tiger
};

// The square that a card's step leads to, or -1.
constexpr int target(int seat, int card, int step, int from) {
  const int x = from % 5 + cards[card][2 * step] * (1 - 2 * seat);
  const int y = from / 5 + cards[card][2 * step + 1] * (1 - 2 * seat);
  return x < 0 || x > 4 || y < 0 || y > 4 || 5 * y + x == from ? -1 : 5 * y + x;
}

constexpr struct ReachTable {
  uint32_t from[2][16][25]{};

  constexpr ReachTable() {
    for (int seat = 0; seat < 2; ++seat)
      for (int card = 0; card < 16; ++card)
        for (int square = 0; square < 25; ++square)
          for (int step = 0; step < 4; ++step)
            if (const int to = target(seat, card, step, square); to >= 0)
              from[seat][card][square] |= 1 << to;
  }
} reach;

struct Game {
  struct Move {
    int8_t card, from, to;  // A pass goes from square 0 to square 0.
    bool operator==(const Move&) const = default;
  };
  using Moves = pz::MoveList<Move, 40>;
  static constexpr int symmetries = 2;

  uint32_t pieces[2] = {31, 31 << 20};
  uint32_t masters = 1 << 2 | 1 << 22;
  int8_t hands[2][2] = {}, centre = 0;
  bool won = false;  // By the seat that moved last.
  int16_t ply = 0;

  bool operator==(const Game&) const = default;
  uint64_t hash() const {
    const uint64_t held = hands[0][0] | hands[0][1] << 4 | hands[1][0] << 8 | centre << 12;
    return std::rotl((pieces[0] | uint64_t(pieces[1]) << 25) * 0xff51afd7ed558ccd, 32) + masters +
           (held << 25) + (uint64_t(ply) << 41);
  }

  static std::string setup_text(int a, int b, int c, int d, int centre) {
    char text[99];
    std::snprintf(text, 99, R"({"centre":%d,"seat0":[%d,%d],"seat1":[%d,%d]})", centre, a, b, c, d);
    return text;
  }

  static std::optional<Game> start(const std::string& setup) {
    int card[5], dealt = 0;
    if (std::sscanf(setup.c_str(), R"({"centre":%2d,"seat0":[%2d,%2d],"seat1":[%2d,%2d])", card + 4,
                    card, card + 1, card + 2, card + 3) != 5)
      return {};
    for (int id : card) dealt |= id < 0 || id > 15 ? 0 : 1 << id;
    if (std::popcount(1u * dealt) != 5) return {};
    Game game;
    for (int i = 0; i < 4; ++i) game.hands[i / 2][i % 2] = card[i];
    game.centre = card[4];
    return game;
  }

  int mover() const { return ply & 1; }
  bool over() const { return won || ply == 200; }
  int result() const { return won ? 2 * mover() - 1 : 0; }

  uint32_t master(int seat) const { return masters & pieces[seat]; }
  static uint32_t goal(int seat) { return seat ? 1 << 2 : 1 << 22; }

  // What `from` attacks with either card, own pieces included.
  static uint32_t attacks(int seat, uint32_t from, int card, int other_card) {
    uint32_t squares = 0;
    for (; from; from &= from - 1)
      squares |= reach.from[seat][card][std::countr_zero(from)] |
                 reach.from[seat][other_card][std::countr_zero(from)];
    return squares;
  }
  uint32_t attacks(int seat, uint32_t from) const {
    return attacks(seat, from, hands[seat][0], hands[seat][1]);
  }

  bool can_win(int seat) const {
    return attacks(seat, pieces[seat]) & master(!seat) ||
           attacks(seat, master(seat)) & goal(seat) & ~pieces[seat];
  }

  Moves moves() const {
    Moves list;
    const uint32_t own = pieces[mover()];
    for (int8_t card : hands[mover()])
      for (uint32_t rest = own; rest; rest &= rest - 1) {
        const int8_t from = std::countr_zero(rest);
        for (uint32_t to = reach.from[mover()][card][from] & ~own; to; to &= to - 1)
          list.add({card, from, int8_t(std::countr_zero(to))});
      }
    if (!list.count)
      for (int8_t card : hands[mover()]) list.add({card, 0, 0});
    return list;
  }

  // Win at once, or else leave the opponent no such win.
  Moves candidates() const {
    Moves list = moves();
    const int seat = mover();
    const bool winning = can_win(seat);
    const uint32_t danger = attacks(!seat, pieces[!seat]);
    // In a calm position only the master's own step can lose at once.
    const bool calm = !winning && ply < 199 && !(danger & master(seat)) &&
                      !(attacks(!seat, master(!seat)) & goal(!seat));
    int kept = 0;
    for (const Move move : list) {
      bool good = move.from == move.to || !(master(seat) >> move.from & danger >> move.to & 1);
      if (!calm) {
        const Game next = pz::after(*this, move);
        good = winning ? next.won && !kept : next.over() || !next.can_win(!seat);
      }
      if (good) list.items[kept++] = move;
    }
    list.count = std::max(kept, 1);
    return list;
  }

  void play(Move move) {
    const int seat = mover();
    if (move.from != move.to) {
      const uint32_t from = 1 << move.from, to = 1 << move.to;
      won = masters & to || (masters & from && to == goal(seat));
      masters = masters & from ? (masters ^ from) | to : masters & ~to;
      pieces[seat] ^= from | to;
      pieces[!seat] &= ~to;
    }
    if (hands[seat][0] == move.card) hands[seat][0] = hands[seat][1];
    hands[seat][1] = centre;
    centre = move.card;
    ++ply;
  }

  std::string text(Move move) const {
    std::string text = move.card > 9 ? "1" : "";
    text += {char('0' + move.card % 10), ' '};
    if (move.from == move.to) return text + "PASS";
    for (int square : {move.from, move.to})
      text += {char('A' + square % 5), char('1' + square / 5)};
    return text;
  }

  static pz::Lines intro(int seat) { return {seat ? "1" : "0"}; }

  pz::Lines prompt(const std::string&) const {
    pz::Lines lines(11);
    for (int square = 0; square < 25; ++square) {
      const int side = (pieces[0] >> square & 1) + 2 * (pieces[1] >> square & 1);
      lines[4 - square / 5] += (masters >> square & 1 ? ".WB" : ".wb")[side];
    }
    for (int i = 0; i < 5; ++i) {
      const int card = i < 4 ? hands[i / 2][i % 2] : centre, side = i < 4 ? i / 2 : mover();
      lines[5 + i] = std::to_string(i < 4 ? side : -1) + ' ' + std::to_string(card);
      for (int step : cards[card]) lines[5 + i] += ' ' + std::to_string(side ? -step : step);
    }
    const Moves legal = moves();
    lines[10] = std::to_string(legal.count);
    for (int8_t card : hands[mover()]) {
      if (legal.items[0].from == legal.items[0].to) lines.push_back(text({card, 0, 0}));
      for (int i = 0; i < 4 * 25; ++i) {  // By step, file and rank.
        const int8_t from = i % 5 * 5 + i / 5 % 5, to = target(mover(), card, i / 25, from);
        if (to >= 0 && pieces[mover()] >> from & ~pieces[mover()] >> to & 1)
          lines.push_back(text({card, from, to}));
      }
    }
    return lines;
  }

  static bool prompt_complete(const pz::Lines& lines) {
    return lines.size() > 10 && lines.size() == 11 + std::stoul(lines[10]);
  }

  void resync(const pz::Lines& lines) {
    pieces[0] = pieces[1] = masters = 0;
    for (int square = 0; square < 25; ++square) {
      const char letter = lines[4 - square / 5].at(square % 5);
      pieces[letter == 'b' || letter == 'B'] |= (letter != '.') << square;
      masters |= (letter == 'W' || letter == 'B') << square;
    }
    for (int i = 0; i < 5; ++i)
      (i < 4 ? hands[i / 2][i % 2] : centre) = std::stoi(lines[5 + i].substr(2)) & 15;
    for (int seat : {0, 1})  // An impossible board counts as over.
      won |= std::popcount(pieces[seat]) > 5 || std::popcount(master(seat)) != 1 ||
             master(seat) == goal(seat);
  }

  // Seat 1 first sees the cards after one move, which left the used card in the centre.
  static std::string read_setup(const pz::Lines& lines) {
    Game shown;
    shown.resync(lines);
    auto& [first, second] = shown.hands;
    if (lines[4] != "wwWww") std::swap(first[1], shown.centre);
    const std::string setup = setup_text(first[0], first[1], second[0], second[1], shown.centre);
    return start(setup) ? setup : setup_text(0, 1, 2, 3, 4);
  }

#ifndef POCKETZERO_BOT
  static std::string deal(pz::Random& random) {
    int deck[16];
    for (int card = 0; card < 16; ++card) deck[card] = card;
    for (int i = 0; i < 5; ++i) std::swap(deck[i], deck[i + random.below(16 - i)]);
    return setup_text(deck[0], deck[1], deck[2], deck[3], deck[4]);
  }

  // Text for the viewer may follow a second space, but must not be empty.
  static std::string read_reply(const std::string& line) {
    const size_t end = line.find(' ', line.find(' ') + 1);
    return end + 1 < line.size() ? line.substr(0, end) : line;
  }

  // Symmetry 1 mirrors the board from left to right, and so swaps four pairs of cards.
  Game image(int symmetry) const {
    static constexpr int8_t mirrored[] = {8, 1, 9, 7, 4, 12, 6, 3, 0, 2, 10, 11, 5, 13, 14, 15};
    Game game = *this;
    if (!symmetry) return game;
    for (uint32_t* squares : {game.pieces, game.pieces + 1, &game.masters}) {
      const uint32_t old = *squares;
      *squares = 0;
      for (int file = 0; file < 5; ++file) *squares |= (old >> file & 0x108421) << (4 - file);
    }
    for (auto& hand : game.hands)
      for (int8_t& card : hand) card = mirrored[card];
    game.centre = mirrored[centre];
    return game;
  }

  // The name of a square that is numbered from the mover's side.
  std::string place(int square) const {
    if (mover()) square = 24 - square;
    return {char('A' + square % 5), char('1' + square / 5)};
  }

  // Of 0 to 3 for the mover's pawn and master, and then the opponent's.
  std::string piece_name(int kind) const {
    return (mover() ^ kind / 2 ? "seat 1's " : "seat 0's ") +
           std::string(kind % 2 ? "master" : "pawn");
  }
#endif
};

// Numbers the codes of each square, less those that cannot occur: a master that attacks itself,
// or that stands on the enemy's temple.
constexpr struct CodeTable {
  int16_t input[25][160]{};

  constexpr CodeTable() {
    for (int square = 0, count = 0; square < 25; ++square)
      for (int code = 0; code < 160; ++code)
        if (!(code % 5 == 2 && (code / 10 % 2 || square == 22)) &&
            !(code % 5 == 4 && (code / 40 % 2 || square == 2)))
          input[square][code] = count++;
  }
} code_table;

// One code a square: its piece and who attacks it. The mover plays upwards.
struct Attacks {
  static constexpr int size = 3168, max_active = 25, heads = 1;

  static void encode(const Game& game, auto add) {
    const int own = game.mover(), other = !own;
    const uint32_t pawns[] = {game.pieces[own] & ~game.masters, game.pieces[other] & ~game.masters};
    const uint32_t planes[] = {pawns[0],
                               game.master(own),
                               pawns[1],
                               game.master(other),
                               game.attacks(own, pawns[0]),
                               game.attacks(own, game.master(own)),
                               game.attacks(other, pawns[1]),
                               game.attacks(other, game.master(other)),
                               Game::attacks(own, game.pieces[own], game.centre, game.centre)};
    pz::Shorts codes[2] = {};
#pragma GCC unroll 9
    for (int i = 0; i < 9; ++i)
      for (int half = 0; half < 2; ++half)
        codes[half] += pz::lanes(planes[i] >> 16 * half, i < 4 ? i + 1 : 5 << (i - 4));
    int16_t code[32];
    __builtin_memcpy(code, codes, sizeof code);
    for (int square = 0; square < 25; ++square)
      add(code_table.input[square][code[own ? 24 - square : square]]);
  }

#ifndef POCKETZERO_BOT
  // A code means much the same on all squares, and a piece counts whoever attacks it.
  static void factors(int input, auto add) {
    const int16_t* inputs = code_table.input[0];
    const int place = std::find(inputs, inputs + 25 * 160, input) - inputs;
    add(place % 160);
    add(160 + place / 160 * 5 + place % 5);
  }

  static pz::Meaning meaning(const Game& game, int input) {
    const int16_t* inputs = code_table.input[0];
    const int place = std::find(inputs, inputs + 25 * 160, input) - inputs, code = place % 160;
    std::string text = code % 5 ? game.piece_name(code % 5 - 1) : "free";
    const char* word = ", attacked by ";
    for (int i = 0; i < 5; ++i)  // Seat 0's pieces come first, whoever moves.
      if (const int bit = i < 4 ? i ^ 2 * game.mover() : 4; code / 5 >> bit & 1) {
        text += word + (bit < 4 ? game.piece_name(bit) : "the mover with the centre card");
        word = " and ";
      }
    return {text, {game.place(place / 160)}, std::to_string(code)};
  }
#endif
};

// Attacks, plus each side's pair of cards, and the centre card with both numbers of pawns.
// Attacks only show what the cards can do from the squares where the pieces stand now.
struct Hands {
  static constexpr int pairs = 16 * 15 / 2, first_centre = Attacks::size + 2 * pairs;
  static constexpr int size = first_centre + 25 * 16, max_active = 28, heads = 1;

  static void encode(const Game& game, auto add) {
    Attacks::encode(game, add);
    int pawns = 0;
    for (int side = 0; side < 2; ++side) {
      const int seat = side ^ game.mover();
      const auto [low, high] = std::minmax(game.hands[seat][0], game.hands[seat][1]);
      add(Attacks::size + pairs * side + high * (high - 1) / 2 + low);
      pawns = 5 * pawns + std::popcount(game.pieces[seat] & ~game.masters);
    }
    add(first_centre + 16 * pawns + game.centre);
  }

#ifndef POCKETZERO_BOT
  struct Pair {
    int side, low, high = 1;

    explicit Pair(int input)
        : side((input - Attacks::size) / pairs), low((input - Attacks::size) % pairs) {
      while (low >= high) low -= high++;
    }
  };

  // A card counts whatever it is held with, and the pawns whatever lies in the centre.
  static void factors(int input, auto add) {
    if (input < Attacks::size) return Attacks::factors(input, add);
    if (input < first_centre) {
      const Pair pair(input);
      for (int card : {pair.low, pair.high}) add(size + 16 * pair.side + card);
    } else {
      add(size + 32 + (input - first_centre) % 16);
      add(size + 48 + (input - first_centre) / 16);
    }
  }

  static pz::Meaning meaning(const Game& game, int input) {
    using std::to_string;
    if (input < Attacks::size) return Attacks::meaning(game, input);
    if (input < first_centre) {
      const Pair pair(input);
      return {"held by seat " + to_string(game.mover() ^ pair.side),
              {"card " + to_string(pair.low), "card " + to_string(pair.high)}};
    }
    const int pawns = (input - first_centre) / 16;
    return {"in the centre, while the mover has " + to_string(pawns / 5) + " pawns to " +
                to_string(pawns % 5),
            {"card " + to_string((input - first_centre) % 16)}};
  }
#endif
};

// Each kind of piece on each square, and each card in each place. The mover plays upwards.
struct Cards {
  static constexpr int size = 4 * 25 + 3 * 16, max_active = 15, heads = 1;

  static void encode(const Game& game, auto add) {
    for (int side = 0; side < 2; ++side) {
      const int seat = side ^ game.mover();
      for (uint32_t rest = game.pieces[seat]; rest; rest &= rest - 1) {
        const int square = std::countr_zero(rest), kind = 2 * side + (game.masters >> square & 1);
        add(25 * kind + (game.mover() ? 24 - square : square));
      }
      for (int card : game.hands[seat]) add(100 + 16 * side + card);
    }
    add(132 + game.centre);
  }

#ifndef POCKETZERO_BOT
  static pz::Meaning meaning(const Game& game, int input) {
    if (input < 100) return {game.piece_name(input / 25), {game.place(input % 25)}};
    const std::string holder = std::to_string(game.mover() ^ (input - 100) / 16);
    return {input < 132 ? "held by seat " + holder : "in the centre",
            {"card " + std::to_string((input - 100) % 16)}};
  }
#endif
};
