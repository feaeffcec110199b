// Paper Soccer on CodinGame's 8 by 10 pitch. A move is a whole turn, with all its bounces.
// The point (x, y) is bit 9 (y + 1) + x of a 128-bit board:
//
//     .   .   .   3   4   5   .   .   .     the goal that seat 0 attacks
//     9  10  11  12  13  14  15  16  17
//     .   .   .   .  58   .   .   .   .     the ball starts on 58
//    99 100 101 102 103 104 105 106 107
//     .   .   . 111 112 113   .   .   .
//
// An edge is the bit of its lower-numbered end, on one of four boards for the spans 1, 8, 9 and 10.
#pragma once

#include <unordered_set>

#include "pocketzero/game.hpp"
#include "pocketzero/lanes.hpp"

using Board = unsigned __int128;

constexpr int spans[] = {1, 8, 9, 10};
constexpr int step_of[] = {-9, -8, 1, 10, 9, 8, -1, -10};  // By the protocol's digit.
constexpr int plane_of[] = {2, 1, 0, 3, 2, 1, 0, 3};
constexpr Board goals[] = {56, Board(56) << 108};  // By the seat that attacks it.

constexpr Board point(int node) { return Board(1) << node; }

inline void each_point(Board board, auto visit) {
  for (int half = 0; half < 128; half += 64)
    for (uint64_t rest = board >> half; rest; rest &= rest - 1)
      visit(half + std::countr_zero(rest));
}

// For each point, the number whose binary digits these boards hold.
struct Codes {
  int16_t of[128];

  void fill(const Board* digits, int count) {
#pragma GCC unroll 8
    for (int part = 0; part < 8; ++part) {
      pz::Shorts codes{};
      for (int i = 0; i < count; ++i) codes += pz::lanes(digits[i] >> 16 * part, 1 << i);
      __builtin_memcpy(of + 16 * part, &codes, 32);
    }
  }
};

constexpr struct Pitch {
  Board points = 0, outline = 0, edges[4]{};
  // Numbers of points and edges as each seat sees them. Seat 1's pitch is turned by 180 degrees.
  int16_t point_number[2][117]{}, edge_number[2][4][117]{};
  uint64_t keys[4][117]{};  // Random numbers. Their sum identifies a set of edges.

  static constexpr bool exists(int x, int y) {
    return y == -1 || y == 11 ? x > 2 && x < 6 : x >= 0 && x < 9 && y >= 0 && y < 11;
  }
  static constexpr bool drawable(int x, int y, int u, int v) {
    if (!exists(x, y) || !exists(u, v)) return false;
    if (y < 0 || v > 10) return y != v && (x == 4 || u == 4);
    return x == u ? x % 8 : y != v || y % 10 || x == 4 || u == 4;
  }

  constexpr Pitch() {
    pz::Random random(1);
    for (int node = 0, nodes = 0, count = 0; node < 117; ++node) {
      const int x = node % 9, y = node / 9 - 1;
      if (!exists(x, y)) continue;
      points |= point(node);
      if (x % 8 == 0 || y < 0 || y > 10 || (y % 10 == 0 && x != 4)) outline |= point(node);
      point_number[0][node] = point_number[1][116 - node] = nodes++;
      for (int plane = 0; plane < 4; ++plane)
        if (drawable(x, y, x + (plane ? plane - 2 : 1), y + (plane > 0))) {
          edges[plane] |= point(node);
          edge_number[0][plane][node] = edge_number[1][plane][116 - node - spans[plane]] = count++;
          keys[plane][node] = random.next();
        }
    }
  }
} pitch;

// A turn is its edges and where it ends, so two orders of the same edges are one turn.
struct Turn {
  Board edges[4];
  int ball;
  bool operator==(const Turn&) const = default;
};

// The ball in the middle of a turn.
struct Walker {
  Codes exits;  // For each point, a bit for each digit that leads along an unused edge.
  Board bounces;
  Turn turn;

  Walker(const Board* edges, Board bouncing, int ball) : bounces(bouncing), turn{{}, ball} {
    Board ways[8];
#pragma GCC unroll 8
    for (int digit = 0; digit < 8; ++digit)
      ways[digit] = edges[plane_of[digit]] << std::max(0, -step_of[digit]);
    exits.fill(ways, 8);
  }

  unsigned ways() const { return exits.of[turn.ball]; }
  bool goes_on() const { return bounces >> turn.ball & 1 && ways(); }
  int edge(int digit) const { return turn.ball + std::min(0, step_of[digit]); }

  // Stepping back along the same edge undoes it.
  void step(int digit) {
    turn.edges[plane_of[digit]] ^= point(edge(digit));
    exits.of[turn.ball] ^= 1 << digit;
    exits.of[turn.ball += step_of[digit]] ^= 1 << (digit ^ 4);
  }

  // Visits each turn once, until `visit` returns false. `is_new` remembers sets of edges.
  bool each_turn(auto& is_new, auto& visit, uint64_t key = 0) {
    bool more = true;
    for (unsigned rest = ways(); rest && more; rest &= rest - 1) {
      const int digit = std::countr_zero(rest);
      const uint64_t next_key = key + pitch.keys[plane_of[digit]][edge(digit)];
      if (bounces >> (turn.ball + step_of[digit]) & 1 && !is_new(next_key)) continue;
      step(digit);
      more = goes_on() ? each_turn(is_new, visit, next_key) : visit(turn);
      step(digit ^ 4);
    }
    return more;
  }

  Turn random_turn(pz::Random& random) const {
    Walker walker = *this;
    do {
      unsigned rest = walker.ways();
      for (int skipped = random.below(std::popcount(rest)); skipped--;) rest &= rest - 1;
      walker.step(std::countr_zero(rest));
    } while (walker.goes_on());
    return walker.turn;
  }

  // Visits one of the shortest turns to each of the points `ends`.
  void shortest_turns(Board ends, auto visit) const {
    int queue[117] = {turn.ball}, arrival[117];
    Board seen = point(turn.ball);
    for (int head = 0, tail = 1; head < tail; ++head)
      for (unsigned rest = exits.of[queue[head]]; rest; rest &= rest - 1) {
        const int digit = std::countr_zero(rest), node = queue[head] + step_of[digit];
        if (seen >> node & 1) continue;
        seen |= point(node);
        arrival[node] = digit;
        if (bounces >> node & 1) queue[tail++] = node;
      }
    each_point(ends & seen, [&](int node) {
      Turn found{{}, node};
      for (; node != turn.ball; node -= step_of[arrival[node]])
        found.edges[plane_of[arrival[node]]] |= point(node - std::max(0, step_of[arrival[node]]));
      visit(found);
    });
  }
};

// Remembers a bounded number of keys. Once it is full, nothing is new.
struct KeySet {
  static constexpr int most_slots = 16384;
  uint32_t checks[most_slots];
  int slots, room;

  explicit KeySet(int size) : slots(size), room(size / 2) { __builtin_memset(checks, 0, 4 * size); }

  bool operator()(uint64_t key) {
    const uint32_t check = key >> 32 | 1;
    while (checks[key &= slots - 1] && checks[key] != check) ++key;
    if (checks[key] || !room) return false;
    checks[key] = check;
    return --room, true;
  }
};

struct Game {
  using Move = Turn;
  using Moves = pz::MoveList<Move, 256>;
  static constexpr int symmetries = 2;

  Board open[4] = {pitch.edges[0], pitch.edges[1], pitch.edges[2], pitch.edges[3]};
  Board touched = pitch.outline;  // The points that have a drawn edge.
  int ball = 58, ply = 0;
  int outcome = 0;  // For seat 0.

  bool operator==(const Game&) const = default;
  uint64_t hash() const { return hash_of(open); }

  static uint64_t hash_of(const Board (&planes)[4]) {
    uint64_t hash = 0;
    for (Board edges : planes)
      for (uint64_t half : {uint64_t(edges), uint64_t(edges >> 64)})
        hash = std::rotl((hash + half) * 0xff51afd7ed558ccd, 32);
    return hash;
  }

  int mover() const { return ply & 1; }
  bool over() const { return outcome; }
  int result() const { return outcome; }

  // A turn that ends on a touched point has either scored or run into a dead end.
  void play(const Move& turn) {
    for (int plane = 0; plane < 4; ++plane) open[plane] ^= turn.edges[plane];
    const Board end = point(turn.ball);
    if (touched & end) outcome = end & goals[0] ? 1 : end & goals[1] ? -1 : 2 * mover() - 1;
    touched |= end | point(ball);
    ball = turn.ball;
    ++ply;
  }

  Board bounces() const { return touched & ~(goals[0] | goals[1]); }
  Walker walker() const { return {open, bounces(), ball}; }

  // The points one undrawn edge away.
  Board neighbours(Board points) const {
    Board next = 0;
#pragma GCC unroll 4
    for (int plane = 0; plane < 4; ++plane)
      next |= (points & open[plane]) << spans[plane] | (points >> spans[plane] & open[plane]);
    return next;
  }

  // The points that one turn from `points` can get to.
  Board reach(Board points) const {
    for (Board front = points; front; front &= bounces())
      points |= front = neighbours(front) & ~points;
    return points;
  }

  bool can_score() const { return reach(point(ball)) & goals[mover()]; }

  // The turns that `wanted` accepts. If there are too many to go through, a sample of them.
  Moves collect(auto wanted) const {
    Moves list;
    Walker walk = walker();
    int patience = 16 * Moves::capacity;
    auto offer = [&](const Turn& turn) {
      if (wanted(turn)) list.add(turn);
      return list.count < Moves::capacity && --patience;
    };
    // Nearly always the small set will do, and it is quicker to clear.
    for (int slots : {1024, KeySet::most_slots}) {
      KeySet is_new(slots);
      list.count = 0;
      if (!walk.each_turn(is_new, offer)) break;
      if (is_new.room) return list;
    }
    list.cut_short = true;

    // The turns so far all begin alike. Keep a few, and add short ones and random ones.
    KeySet is_unlisted(4096);
    auto offer_once = [&](const Turn& turn) {
      if (is_unlisted(pz::after(*this, turn).hash())) offer(turn);
    };
    const int kept = std::min(list.count, Moves::capacity / 8);
    list.count = 0;
    for (int i = 0; i < kept; ++i) offer_once(list.items[i]);
    walk.shortest_turns(~bounces() & ~point(ball), offer_once);
    pz::Random random(hash());
    for (int tries = 2 * Moves::capacity; tries-- && list.count < Moves::capacity;)
      offer_once(walk.random_turn(random));
    return list;
  }

  Moves moves() const {
    return collect([](const Turn&) { return true; });
  }

  // Score, or else end on an untouched point from which the opponent cannot. If every turn loses,
  // one that at least does not end the game.
  Moves candidates() const {
    const Board reached = reach(point(ball)) & ~point(ball);
    const Board scoring = reached & goals[mover()], ends = reached & ~touched;
    // Drawing edges opens no way to the goal, so an end outside `exposed` needs no further look.
    const Board exposed = reach(goals[!mover()]);
    auto safe = [&](const Turn& turn) {
      return ends >> turn.ball & 1 &&
             !(exposed >> turn.ball & 1 && pz::after(*this, turn).can_score());
    };
    Moves list = scoring || !ends ? Moves() : collect(safe);
    if (list.count) return list;
    const Board targets = scoring ? scoring : ends;
    pz::Random random(1);
    if (!targets) list.add(walker().random_turn(random));
    walker().shortest_turns(targets & -targets, [&](const Turn& turn) { list.add(turn); });
    return list;
  }

  // The same turn comes up in many lines of a search, and the net tends to misjudge it alike.
  uint32_t move_pattern(const Move& turn) const { return hash_of(turn.edges) >> 32; }

  // Any order that uses all the edges is legal. Hierholzer's algorithm finds one: walk until stuck,
  // then back up, and write the steps from last to first.
  std::string text(const Move& turn) const {
    Walker walk(turn.edges, 0, ball);
    std::string path, digits;
    while (walk.ways() || !path.empty()) {
      if (walk.ways()) {
        path += std::countr_zero(walk.ways());
        walk.step(path.back());
      } else {
        digits += '0' + path.back();
        walk.turn.ball -= step_of[int(path.back())];
        path.pop_back();
      }
    }
    return {digits.rbegin(), digits.rend()};
  }

  std::optional<Move> parse(std::string_view digits) const {
    Walker walk = walker();
    bool due = true;
    for (char digit : digits) {
      if (!due || digit < '0' || digit > '7' || !(walk.ways() >> (digit - '0') & 1)) return {};
      walk.step(digit - '0');
      due = walk.goes_on();
    }
    if (due) return {};
    return walk.turn;
  }

  static pz::Lines intro(int seat) { return {seat ? "1" : "0"}; }

  pz::Lines prompt(const std::string& last) const {
    if (last.empty()) return {"1", "-"};
    return {std::to_string(last.size()), last};
  }

  static bool prompt_complete(const pz::Lines& lines) { return lines.size() == 2; }
  static std::string read_last(const pz::Lines& lines) { return lines[1]; }

#ifndef POCKETZERO_BOT
  void each_move(auto visit) const {
    std::unordered_set<uint64_t> seen;
    auto is_new = [&](uint64_t key) { return seen.insert(key).second; };
    walker().each_turn(is_new, visit);
  }

  pz::Lines next_steps(const std::string& begun) const {
    Walker walk = walker();
    for (char digit : begun) {
      if (digit < '0' || digit > '7' || !(walk.ways() >> (digit - '0') & 1)) return {};
      walk.step(digit - '0');
      if (!walk.goes_on()) return {};
    }
    pz::Lines texts;
    for (unsigned rest = walk.ways(); rest; rest &= rest - 1)
      texts.push_back(begun + char('0' + std::countr_zero(rest)));
    return texts;
  }

  // Listing every turn would make the playouts of mcts many times slower.
  Move playout_move(pz::Random& random) const {
    if (!can_score()) {
      const Walker walk = walker();
      for (int tries = 0; tries < 8; ++tries) {
        const Turn turn = walk.random_turn(random);
        const Game next = pz::after(*this, turn);
        if (!next.over() && !next.can_score()) return turn;
      }
    }
    return random.pick(candidates());
  }

  // Symmetry 1 is the left-right mirror. It swaps the two diagonals.
  Game image(int symmetry) const {
    auto mirror = [](Board points) {
      Board left = 0, mirrored = 0;
      for (int row = 0; row < 13; ++row) left |= point(9 * row);
      for (int x = 0; x < 9; ++x) mirrored |= (points >> x & left) << (8 - x);
      return mirrored;
    };
    if (!symmetry) return *this;
    return {{mirror(open[0]) >> 1, mirror(open[3]), mirror(open[2]), mirror(open[1])},
            mirror(touched),
            ball + 8 - 2 * (ball % 9),
            ply,
            outcome};
  }
#endif
};

inline void encode_edges(const Game& game, auto add) {
  for (int plane = 0; plane < 4; ++plane)
    each_point(pitch.edges[plane] & ~game.open[plane],
               [&](int edge) { add(pitch.edge_number[game.mover()][plane][edge]); });
}

#ifndef POCKETZERO_BOT
// Of the edge with this number or, from 316 on, of the point.
inline pz::Meaning pitch_meaning(const Game& game, int number, const std::string& text) {
  auto place = [](int node) {
    return std::to_string(node % 9) + ',' + std::to_string(node / 9 - 1);
  };
  pz::Meaning meaning{text};
  each_point(pitch.points, [&](int node) {
    if (316 + pitch.point_number[game.mover()][node] == number) meaning.places = {place(node)};
    for (int plane = 0; plane < 4; ++plane)
      if (pitch.edges[plane] >> node & 1 && pitch.edge_number[game.mover()][plane][node] == number)
        meaning = {"drawn", {place(node), place(node + spans[plane])}};
  });
  return meaning;
}
#endif

// The drawn edges, and a code for each point. Its top three bits are the point's distance. With six
// bits, the lower three are its number of undrawn edges, less one.
template <int Bits>
struct PointInputs {
  static constexpr int size = 316 + (105 << Bits), max_active = 316 + 105, heads = 1;

  struct View {
    Board open[4], digits[Bits];
    Codes codes;
    int seat;

    int input(int node) const {
      return 316 + (pitch.point_number[seat][node] << Bits) + codes.of[node];
    }
  };

  // Leaving a touched point is free, and leaving any other costs a turn. All points of one distance
  // are found at once.
  static void distances(const Game& game, Board* digits) {
    const Board ball = point(game.ball);
    digits[0] = digits[1] = digits[2] = pitch.points & ~ball;
    Board seen = ball, level = ball;
#pragma GCC unroll 6
    for (int distance = 1; distance < 7; ++distance) {
      if (distance > 1) seen |= level = game.neighbours(level & ~game.touched) & ~seen;
      for (Board front = level; front &= game.touched; level |= front)
        seen |= front = game.neighbours(front) & ~seen;
      for (int i = 0; i < 3; ++i)
        if (!(distance >> i & 1)) digits[i] &= ~level;
    }
  }

  // Counts each point's undrawn edges but the first, with a binary adder on whole boards.
  static void degrees(const Game& game, Board* digits) {
    Board any = digits[0] = digits[1] = digits[2] = 0;
#pragma GCC unroll 8
    for (int way = 0; way < 8; ++way) {
      const Board edges = game.open[way / 2] << way % 2 * spans[way / 2], carry = edges & any;
      any |= edges;
      digits[2] |= carry & digits[0] & digits[1];
      digits[1] ^= carry & digits[0];
      digits[0] ^= carry;
    }
  }

  static View view(const Game& game) {
    View view;
    for (int plane = 0; plane < 4; ++plane) view.open[plane] = game.open[plane];
    if constexpr (Bits > 3) degrees(game, view.digits);
    distances(game, view.digits + Bits - 3);
    view.codes.fill(view.digits, Bits);
    view.seat = game.mover();
    return view;
  }

  static void encode(const Game& game, auto add) {
    const View seen = view(game);
    encode_edges(game, add);
    each_point(pitch.points, [&](int node) { add(seen.input(node)); });
  }

  static void difference(const View& from, const View& to, auto remove, auto add) {
    for (int plane = 0; plane < 4; ++plane) {
      const auto& numbers = pitch.edge_number[to.seat][plane];
      each_point(to.open[plane] & ~from.open[plane], [&](int edge) { remove(numbers[edge]); });
      each_point(from.open[plane] & ~to.open[plane], [&](int edge) { add(numbers[edge]); });
    }
    Board changed = 0;
    for (int i = 0; i < Bits; ++i) changed |= from.digits[i] ^ to.digits[i];
    each_point(changed, [&](int node) { remove(from.input(node)), add(to.input(node)); });
  }

#ifndef POCKETZERO_BOT
  // A point's distance and its degree each count for much on their own.
  static void factors(int input, auto add) {
    if (Bits == 3 || (input -= 316) < 0) return;
    add(input / 8);
    add(size + input / 64 * 8 + input % 8);
  }

  static pz::Meaning meaning(const Game& game, int input) {
    if (input < 316) return pitch_meaning(game, input, "");
    const int code = input - 316;
    const std::string distance = std::to_string(code >> (Bits - 3) & 7);
    const std::string degree = code % 8 ? std::to_string(code % 8 + 1) : "0 or 1";
    const std::string text = "distance " + distance + (distance == "7" ? " or more" : "") +
                             (Bits > 3 ? ", " + degree + " undrawn" : "");
    pz::Meaning meaning = pitch_meaning(game, 316 + (code >> Bits), text);
    meaning.mark = distance;
    return meaning;
  }
#endif
};

using Distances = PointInputs<3>;
using Degrees = PointInputs<6>;

// The drawn edges and the ball's point.
struct Edges {
  static constexpr int size = 316 + 105, max_active = 317, heads = 1;

  static void encode(const Game& game, auto add) {
    encode_edges(game, add);
    add(316 + pitch.point_number[game.mover()][game.ball]);
  }

#ifndef POCKETZERO_BOT
  static pz::Meaning meaning(const Game& game, int input) {
    return pitch_meaning(game, input, "the ball");
  }
#endif
};
