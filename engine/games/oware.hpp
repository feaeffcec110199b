// Oware Abapa as CodinGame plays it: a grand slam is legal but captures nothing, repetition has
// no effect, and after 200 plies the seeds on the board count for nobody.
//
//   11 10  9  8  7  6    `other`, one byte a pit, with pit 6 in the lowest
//    0  1  2  3  4  5    `own`, the mover's side
#pragma once

#include <sstream>

#include "pocketzero/game.hpp"

// What sowing some seeds from a pit adds to each side, and where the last one falls.
constexpr struct SowingTable {
  struct Sowing {
    uint64_t own, other;
    int last;
  } from[6][49]{};

  constexpr SowingTable() {
    for (int pit = 0; pit < 6; ++pit) {
      Sowing sowing{0, 0, pit};
      for (int seeds = 1; seeds <= 48; ++seeds) {
        do sowing.last = (sowing.last + 1) % 12;
        while (sowing.last == pit);
        (sowing.last < 6 ? sowing.own : sowing.other) += 1ULL << sowing.last % 6 * 8;
        from[pit][seeds] = sowing;
      }
    }
  }
} sowing_table;

struct Game {
  using Move = int8_t;  // A pit, from the mover's side.
  using Moves = pz::MoveList<Move, 6>;
  static constexpr uint64_t each_pit = 0x010101010101;

  uint64_t own = 4 * each_pit, other = own;
  int16_t own_score = 0, other_score = 0, ply = 0;
  bool ended = false;

  bool operator==(const Game&) const = default;
  uint64_t hash() const { return std::rotl((own + ply * 64) * 0xff51afd7ed558ccd, 32) + other; }

  int mover() const { return ply & 1; }
  bool over() const { return ended; }
  int result() const {
    const int lead = mover() ? other_score - own_score : own_score - other_score;
    return (lead > 0) - (lead < 0);
  }

  int seeds(int pit) const { return (pit < 6 ? own : other) >> pit % 6 * 8 & 255; }

  // Bit 7 of each legal pit's byte. The addition carries into it from 1 seed on or, when the
  // opponent has to be fed, from 6 - pit seeds on.
  uint64_t legal() const {
    return (own + (other ? 127 * each_pit : 0x7F7E7D7C7B7A)) & 128 * each_pit;
  }

  Moves moves() const {
    Moves list;
    for (uint64_t pits = legal(); pits; pits &= pits - 1) list.add(std::countr_zero(pits) / 8);
    return list;
  }

  void play(Move pit) {
    const auto& sowing = sowing_table.from[pit][own >> 8 * pit & 255];
    own = (own & ~(255ULL << 8 * pit)) + sowing.own;
    other += sowing.other;

    uint64_t taken = 0;  // 2 and 3 are the counts that equal 2 without their lowest bit.
    for (int shift = 8 * (sowing.last - 6); shift >= 0 && (other >> shift & 254) == 2; shift -= 8)
      taken |= other & 255ULL << shift;
    if (taken != other) {
      other -= taken;
      own_score += total(taken);
    }

    std::swap(own, other);
    std::swap(own_score, other_score);
    ended = ++ply == 200 || other_score > 24;
    if (!ended && !legal()) {
      own_score += total(own);
      own = 0;
      ended = true;
    }
  }

  // The multiplication adds all six bytes up in the sixth.
  static int total(uint64_t pits) { return pits * each_pit >> 40 & 255; }

  // As if play went on beyond 25 seeds, which keeps its sign.
  std::optional<int> exact_lead() const;

  std::string text(Move pit) const { return std::string(1, '0' + pit); }

  static pz::Lines intro(int) { return {}; }

  pz::Lines prompt(const std::string&) const {
    std::string line = std::to_string(seeds(0));
    for (int pit = 1; pit < 12; ++pit) line += ' ' + std::to_string(seeds(pit));
    return {line};
  }

  static bool prompt_complete(const pz::Lines&) { return true; }

  // The protocol shows no scores, so seeds that are missing count as the opponent's.
  void resync(const pz::Lines& lines) {
    std::istringstream counts(lines[0]);
    uint64_t sides[2] = {}, count, left = 48;
    for (int pit = 0; pit < 12; ++pit) {
      if (!(counts >> count) || count > left) return;
      sides[pit / 6] |= count << pit % 6 * 8;
      left -= count;
    }
    own = sides[0], other = sides[1];
    own_score = std::min<int>(own_score, left);
    other_score = left - own_score;
  }

#ifndef POCKETZERO_BOT
  // Captures of 7 seeds or more are so rare that mcts is stronger if its playouts save the look.
  bool quiet() const { return own_score < 19 && other_score < 19 && ply < 198; }

  // Seat 1's row above seat 0's, as they lie on the table, each followed by its score.
  pz::Lines picture() const {
    pz::Lines rows(2);
    for (int seat : {0, 1}) {
      const int first = seat == mover() ? 0 : 6;
      for (int i = 0; i < 6; ++i)
        rows[!seat] += std::to_string(seeds(first + (seat ? 5 - i : i))) + ' ';
      rows[!seat] += std::to_string(first ? other_score : own_score);
    }
    return rows;
  }

  // A slot of the input sets as its seat, and then its pit or the store.
  std::string place(int slot) const {
    const int seat = mover() ^ (slot < 12 ? slot / 6 : slot - 12);
    return "seat " + std::to_string(seat) + (slot < 12 ? " pit " + text(slot % 6) : " store");
  }
#endif
};

// For each board with few seeds and each ply: how many more of them the mover gets than the other
// side. It is worked out backwards from the last ply, so repetitions need no rule.
struct Endgames {
  // A seed more takes 2.3 times as long, which a slow machine's first turn cannot spare.
  static constexpr int most_seeds = 8, first_ply = 60;

  struct Step {
    int from, to : 24, gain : 8;
  };

  // How many ways there are to put fewer than n seeds into the pits up to one.
  int fewer[12][most_seeds + 2];
  int boards;
  std::vector<int8_t> leads;  // By the plies that are left, and then by board.

  int index(const Game& game) const {
    int index = 0;
    for (int pit = 0, seeds = 0; pit < 12; ++pit) index += fewer[pit][seeds += game.seeds(pit)];
    return index;
  }

  static void each_board(Game game, int pit, int seeds, auto visit) {
    if (pit == 12) return visit(game);
    for (; seeds >= 0; --seeds) {
      each_board(game, pit + 1, seeds, visit);
      (pit < 6 ? game.own : game.other) += 1ULL << pit % 6 * 8;
    }
  }

  Endgames() {
    for (int pit = 0; pit < 12; ++pit)
      for (int n = 0; n < most_seeds + 2; ++n)
        fewer[pit][n] = pit && n ? fewer[pit][n - 1] + fewer[pit - 1][n] : n;
    boards = fewer[11][most_seeds + 1];

    std::vector<Step> steps;
    std::vector<int8_t> least(boards);
    // On the last ply, play() leaves it to `least` that a side which cannot feed collects.
    each_board({0, 0, 0, 0, 199}, 0, most_seeds, [&](const Game& game) {
      least[index(game)] = game.legal() ? -most_seeds : Game::total(game.own);
      for (Game::Move move : game.moves()) {
        const Game next = pz::after(game, move);
        steps.push_back({index(game), index(next), next.other_score});
      }
    });

    leads.resize((201 - first_ply) * boards);
    for (int8_t* now = leads.data() + boards; now <= &leads.back(); now += boards) {
      std::copy(least.begin(), least.end(), now);
      for (Step step : steps)
        now[step.from] = std::max<int>(now[step.from], step.gain - now[step.to - boards]);
    }
  }
};

inline std::optional<int> Game::exact_lead() const {
  static const Endgames endgames;
  if (own_score + other_score < 48 - Endgames::most_seeds || ply < Endgames::first_ply) return {};
  const int rest = endgames.leads[(200 - ply) * endgames.boards + endgames.index(*this)];
  return (own_score - other_score + rest) * (1 - 2 * mover());
}

// One input for each count, up to 25, of each pit and score, from the mover's side.
struct OneHot {
  static constexpr int size = 14 * 26, max_active = 14, heads = 1;

  static void encode(const Game& game, auto add) {
#pragma GCC unroll 12
    for (int pit = 0; pit < 12; ++pit) add(26 * pit + std::min(game.seeds(pit), 25));
    add(26 * 12 + std::min<int>(game.own_score, 25));
    add(26 * 13 + std::min<int>(game.other_score, 25));
  }

#ifndef POCKETZERO_BOT
  static pz::Meaning meaning(const Game& game, int input) {
    return {"a count of " + std::to_string(input % 26) + (input % 26 == 25 ? " or more" : ""),
            {game.place(input / 26)}};
  }
#endif
};

// The same counts as numbers: a slot's input is active once for each seed.
struct Scalars {
  static constexpr int size = 14, max_active = 48, heads = 1;

  static void encode(const Game& game, auto add) {
    for (int slot = 0; slot < 14; ++slot) {
      const int score = slot == 12 ? game.own_score : game.other_score;
      for (int seeds = slot < 12 ? game.seeds(slot) : score; seeds--;) add(slot);
    }
  }

#ifndef POCKETZERO_BOT
  static pz::Meaning meaning(const Game& game, int input) {
    return {"a seed", {game.place(input)}};
  }
#endif
};
