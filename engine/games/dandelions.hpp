// Dandelions, by Ben Orlin. Seat 0 plants a flower, and then seat 1 blows one of the eight winds,
// each at most once. The dandelions win by covering the meadow, and the wind if a square is still
// bare after its seventh gust.
//
//    0  1  2  3  4    row 1, in the north
//    .  .  .  .  .
//   20 21 22 23 24
#pragma once

#include "pocketzero/game.hpp"

constexpr uint32_t meadow = (1 << 25) - 1;
constexpr const char* wind_names[] = {"N", "NE", "E", "SE", "S", "SW", "W", "NW"};

constexpr struct Compass {
  uint32_t downwind[25][8]{};
  uint8_t reaching[25]{};  // A bit for each wind that could seed the square.
  // Symmetry s turns the meadow s times by a quarter, and from 4 on mirrors it first.
  int8_t square_image[8][25]{}, wind_image[8][8]{};

  constexpr Compass() {
    const int east[] = {0, 1, 1, 1, 0, -1, -1, -1}, south[] = {-1, -1, 0, 1, 1, 1, 0, -1};
    for (int square = 0; square < 25; ++square)
      for (int i = 0; i < 8; ++i) {
        for (int x = square % 5 + east[i], y = square / 5 + south[i];
             x >= 0 && x < 5 && y >= 0 && y < 5; x += east[i], y += south[i]) {
          downwind[square][i] |= 1 << (5 * y + x);
          reaching[5 * y + x] |= 1 << i;
        }
        int image = i < 4 ? square : square + 4 - 2 * (square % 5);
        for (int turn = 0; turn < i % 4; ++turn) image = 5 * (image % 5) + 4 - image / 5;
        square_image[i][square] = image;
        wind_image[i][square % 8] = ((i < 4 ? square : 32 - square) + 2 * i) % 8;
      }
  }
} compass;

struct Game {
  using Move = int8_t;  // A square for seat 0, and a wind for seat 1.
  using Moves = pz::MoveList<Move, 25>;
  static constexpr int symmetries = 8;
  static constexpr int actions[] = {25, 8};

  uint32_t flowers = 0, covered = 0;
  uint32_t seeded_by[8] = {};  // What each wind would seed. Nothing, once it is used.
  int16_t used = 0, ply = 0;

  int mover() const { return ply & 1; }
  bool over() const { return covered == meadow || ply == 14; }
  int result() const { return covered == meadow ? 1 : -1; }

  Moves moves() const {
    Moves list;
    for (uint32_t rest = mover() ? ~used & 255 : ~flowers & meadow; rest; rest &= rest - 1)
      list.add(std::countr_zero(rest));
    return list;
  }

  void play(Move move) {
    if (mover()) {
      covered |= seeded_by[move];
      seeded_by[move] = 0;
      used |= 1 << move;
    } else {
      flowers |= 1 << move;
      covered |= 1 << move;
      for (int wind = 0; wind < 8; ++wind)
        seeded_by[wind] |= used >> wind & 1 ? 0 : compass.downwind[move][wind];
    }
    ++ply;
  }

  // Only one wind stays unused, so a square that two winds would seed is as good as covered.
  uint32_t at_risk() const {
    uint32_t once = 0, twice = covered;
    for (uint32_t squares : seeded_by) twice |= once & squares, once |= squares;
    return meadow & ~twice;
  }

  // The squares that any unused wind would seed.
  uint32_t seeded() const {
    uint32_t squares = 0;
    for (uint32_t by_wind : seeded_by) squares |= by_wind;
    return squares;
  }

  // The squares that a flower here would make safe: its own, and those that get a second wind.
  uint32_t saved_by(int square) const {
    const uint32_t seeded_once = seeded();
    uint32_t safe = 1 << square;
    for (int wind = 0; wind < 8; ++wind) {
      const uint32_t by_others = used >> wind & 1 ? 0 : seeded_once & ~seeded_by[wind];
      safe |= by_others & compass.downwind[square][wind];
    }
    return safe;
  }

  // The most promising first, which makes the solver quick. The last flower wins at once or never.
  Moves candidates() const {
    Moves list = moves();
    int ranks[25], best = INT32_MAX;
    const uint32_t squares = at_risk();
    auto left_by_flower = [&](int square) { return std::popcount(squares & ~saved_by(square)); };
    for (int i = 0; i < list.count; ++i) {
      const Move move = list.items[i];
      const int rank = mover() ? 25 - std::popcount(pz::after(*this, move).at_risk())
                               : 2 * left_by_flower(move) + ((covered | 1 << move) != meadow);
      best = std::min(best, ranks[i] = rank << 5 | move);
    }
    if (!mover() && best >> 5 <= 1) list.wins_in = 14;
    if (list.wins_in || ply == 12)
      list.count = 1, ranks[0] = best;
    else
      std::sort(ranks, ranks + list.count);
    for (int i = 0; i < list.count; ++i) list.items[i] = ranks[i] & 31;
    return list;
  }

  // Equal for positions that play alike. Flowers matter only by the wind that would seed each
  // square at risk, and for up to seven squares those winds fit in the key.
  uint64_t key() const {
    const uint32_t squares = at_risk();
    uint32_t detail = flowers;
    if (std::popcount(squares) <= 7) {
      uint32_t digits[4] = {};
      for (int wind = 0; wind < 8; ++wind)
        for (int i = 0; i < 4; ++i) digits[i] |= (wind + 1) >> i & 1 ? seeded_by[wind] : 0;
      detail = 0;
      for (uint32_t rest = squares; rest; rest &= rest - 1)
        for (uint32_t digit : digits) detail = 2 * detail + bool(digit & rest & -rest);
    }
    return uint64_t(detail) << 34 | uint64_t(squares) << 9 | used << 1 | mover();
  }

  int action(Move move) const { return move; }
  int action_image(int action, int symmetry) const {
    return mover() ? compass.wind_image[symmetry][action] : compass.square_image[symmetry][action];
  }

  Game image(int symmetry) const {
    Game game;
    for (int wind = 0; wind < 8; ++wind)
      game.used |= (used >> wind & 1) << compass.wind_image[symmetry][wind];
    for (int square = 0; square < 25; ++square)
      game.covered |= (covered >> square & 1) << compass.square_image[symmetry][square];
    for (uint32_t rest = flowers; rest; rest &= rest - 1, game.ply = 0)
      game.play(compass.square_image[symmetry][std::countr_zero(rest)]);
    game.ply = ply;
    return game;
  }

  static std::string place(int square) { return {char('a' + square % 5), char('1' + square / 5)}; }
  std::string text(Move move) const { return mover() ? wind_names[move] : place(move); }

  // The rows, with * for a flower and o for a seed.
  pz::Lines picture() const {
    pz::Lines rows(5);
    for (int square = 0; square < 25; ++square)
      rows[square / 5] += ".o*"[(covered >> square & 1) + (flowers >> square & 1)];
    return rows;
  }

  // No arena has this game. A program gets its seat, and then each of the opponent's moves.
  static pz::Lines intro(int seat) { return {seat ? "1" : "0"}; }
  pz::Lines prompt(const std::string& last) const { return {last.empty() ? "-" : last}; }
  static bool prompt_complete(const pz::Lines&) { return true; }
  static std::string read_last(const pz::Lines& lines) { return lines[0]; }
};

inline void add_bits(uint32_t bits, int first_input, auto add) {
  for (; bits; bits &= bits - 1) add(first_input + std::countr_zero(bits));
}

// The flowers, the seeds on other squares, and the used winds.
struct Plain {
  static constexpr int size = 58, max_active = 25 + 7, heads = 1;

  static void encode(const Game& game, auto add) {
    add_bits(game.flowers, 0, add);
    add_bits(game.covered & ~game.flowers, 25, add);
    add_bits(game.used, 50, add);
  }

  static pz::Meaning meaning(const Game&, int input) {
    if (input >= 50) return {"used", {wind_names[input - 50]}};
    return {input < 25 ? "a flower" : "a seed", {Game::place(input % 25)}};
  }
};

// The squares at risk, the one wind that would seed each of them, and the used winds.
struct Prospects {
  static constexpr int size = 9 * 25 + 8, max_active = 2 * 25 + 7, heads = 1;

  static void encode(const Game& game, auto add) {
    const uint32_t at_risk = game.at_risk();
    for (int wind = 0; wind < 8; ++wind) add_bits(at_risk & game.seeded_by[wind], 25 * wind, add);
    add_bits(at_risk, 200, add);
    add_bits(game.used, 225, add);
  }

  static pz::Meaning meaning(const Game&, int input) {
    if (input >= 225) return {"used", {wind_names[input - 225]}};
    if (input >= 200) return {"at risk", {Game::place(input % 25)}, "!"};
    const std::string wind = wind_names[input / 25];
    return {"only " + wind + " would seed it", {Game::place(input % 25)}, wind};
  }
};

// All of Prospects, and what a net finds hard to work out from that: counts of the squares at risk,
// and which winds are gone for each of them on the edge.
struct Outlook {
  static constexpr int counts = 26, rounds = 8, most_saved = 15;
  static constexpr int edge_winds = 5;  // No more can seed a square on the edge.
  static constexpr int first_at_risk = Prospects::size;
  static constexpr int first_unseeded = first_at_risk + rounds * counts;
  static constexpr int first_saved = first_unseeded + rounds * counts;
  static constexpr int first_edge = first_saved + (25 + 8) * most_saved;  // Squares, then winds.
  static constexpr int first_used = first_edge + (25 << edge_winds);
  static constexpr int size = first_used + 256, heads = 1;
  static constexpr int max_active = Prospects::max_active + 2 + 25 + 16 + 1;
  static constexpr uint32_t edge = 0b11111'10001'10001'10001'11111;

  // For each square on the edge and each set of used winds, a bit for each wind that could seed it.
  static constexpr struct Gone {
    uint8_t winds[25][256];
  } gone = [] {
    Gone table{};
    for (int square = 0; square < 25; ++square)
      for (int used = 0; used < 256; ++used)
        for (int wind = 7; wind >= 0; --wind)
          if (compass.reaching[square] >> wind & 1)
            table.winds[square][used] = 2 * table.winds[square][used] + (used >> wind & 1);
    return table;
  }();

  static void encode(const Game& game, auto add) {
    Prospects::encode(game, add);
    const uint32_t at_risk = game.at_risk();
    const int round = game.ply / 2;
    add(first_at_risk + counts * round + std::popcount(at_risk));
    add(first_unseeded + counts * round + std::popcount(at_risk & ~game.seeded()));
    for (int move = 0; move < Game::actions[game.mover()]; ++move) {
      const uint32_t saved = game.mover() ? game.seeded_by[move] : game.saved_by(move);
      const int count = std::min(std::popcount(at_risk & saved), most_saved);
      if (count) add(first_saved + most_saved * (25 * game.mover() + move) + count - 1);
    }
    for (uint32_t rest = at_risk & edge; rest; rest &= rest - 1) {
      const int square = std::countr_zero(rest);
      add(first_edge + (square << edge_winds) + gone.winds[square][game.used]);
    }
    add(first_used + game.used);
  }

  static pz::Meaning meaning(const Game& game, int input) {
    if (input < first_at_risk) return Prospects::meaning(game, input);
    if (input < first_saved) {
      const std::string count = std::to_string((input - first_at_risk) % counts);
      return {count + (input < first_unseeded ? " at risk" : " at risk that no wind would seed")};
    }
    if (input < first_edge) {
      const std::string count = std::to_string((input - first_saved) % most_saved + 1);
      const int move = (input - first_saved) / most_saved % 25;
      return {"it saves " + count, {game.text(move)}, count};
    }
    if (input >= first_used) return {"this set of used winds"};
    const int square = (input - first_edge) >> edge_winds;
    const int left = std::popcount(unsigned(compass.reaching[square] & ~game.used));
    return {"winds left that could seed it: " + std::to_string(left), {Game::place(square)}};
  }
};
