// Holds each position of a random game to the contracts of docs/game-interface.md.
#pragma once

#include <ctime>
#include <set>

#include "check/report.hpp"
#include "pocketzero/net.hpp"
#include "pocketzero/protocol.hpp"

namespace pz::bound {

bool printable(const std::string& text) {
  return std::all_of(text.begin(), text.end(), [](uint8_t c) { return c >= ' ' && c <= '~'; });
}

template <class I>
std::multiset<int> active(const Game& game) {
  std::multiset<int> inputs;
  I::encode(game, [&](int input) { inputs.insert(input); });
  return inputs;
}

template <class I>
auto prepared(const Game& game) {
  return Net<Game, I, 1, 0>::prepare(game);
}

// A member of I with one of these names makes that name ambiguous in Probe<I>, whatever its form.
struct Names {
  int prepare, update, view, factors, parts_of, meaning;
};
template <class I>
struct Probe : I, Names {};

// An optional member that cannot be called as the engine calls it would be ignored without a word.
template <class I>
void check_members(const std::string& set) {
  auto declared = [&](bool absent, bool callable, const std::string& signature) {
    demand(absent || callable, set + " needs this member in the form `static " + signature + "`.");
  };
#define PZ_MEMBER(name, signature, ...)                                                         \
  declared(                                                                                     \
      requires { &Probe<I>::name; },                                                            \
      requires(const Game& game, Game::Move move, void (*sink)(int)) { I::name(__VA_ARGS__); }, \
      signature)
  declared(
      requires { &Probe<I>::prepare; },
      requires(const Game& game) {
        { I::prepare(game) } -> std::copyable;
      }, "Prepared prepare(game)");
  PZ_MEMBER(update, "void update(before, move, after, auto remove, auto add)", prepared<I>(game),
            move, game, sink, sink);
  PZ_MEMBER(view, "View view(game)", game);
  PZ_MEMBER(factors, "void factors(int input, auto add)", 0, sink);
  PZ_MEMBER(parts_of, "void parts_of(int state, auto add)", 0, sink);
  PZ_MEMBER(meaning, "pz::Meaning meaning(game, int input)", game, 0);
}

// All that can be seen of a position from outside.
std::string looks(const Game& game) {
  if (game.over()) return "result " + std::to_string(game.result());
  std::string text = std::to_string(game.mover());
  for (const std::string& line : game.prompt("")) text += '\n' + line;
  EACH_INPUT_SET(
      [&]<class I>(const char*) { text += '\n' + std::to_string(inputs_digest<I>(game)); });
  return text;
}

// The generator reads each state's parts without looking at them.
template <class I>
void check_parts([[maybe_unused]] const std::string& set) {
  if constexpr (HasPatterns<I>)
    for (int state = 0; state < I::states; ++state)
      I::parts_of(state, [&](int part) {
        if (part < 0 || part >= I::parts)
          throw Fault{set + " gives the state " + std::to_string(state) + " the part " +
                      std::to_string(part) + ", which is out of range."};
      });
}

template <class G>
class Checker {
  using Move = typename G::Move;
  using Moves = typename G::Moves;

 public:
  Checker(uint64_t seed, double slowest) : random_(seed), slowest_(slowest) {
    if constexpr (requires { G().exact_lead(); }) G().exact_lead();  // As a search does.
  }

  // Returns the number of plies.
  size_t play_game(bool careful) {
    alarm(patience);
    const std::string setup = deal<G>(random_);
    demand(printable(setup), "deal() gives a setup that is not one line of ASCII.");
    say("setup", setup);
    demand(start<G>(setup).has_value(), "start() refuses a setup that deal() gave.");
    Trail<G> trail{*start<G>(setup), "", "", {}};
    demand(!trail.game.over(), "The game is over before its first move.");
    demand(!mid_turn(trail.game), "mid_turn() is true before the first move.");
    Follower<G> bots[2];
    std::vector<G> earlier;
    int promised = -1;  // The seat whose candidates() announced a win.
    for (; !trail.game.over(); alarm(patience)) {
      const G game = trail.game;
      const int seat = game.mover();
      demand(seat == 0 || seat == 1, "mover() is " + std::to_string(seat) + ", not 0 or 1.");
      check_progress(game, earlier);
      const Moves legal = game.moves(), chosen = candidates(game);
      check_moves(game, legal);
      check_parse(game, legal, trail.line);
      check_candidates(game, legal, chosen);
      check_actions(game, legal);
      check_lead(game, legal);
      EACH_INPUT_SET([&]<class I>(const char* name) { check_inputs<I>(name, game, legal); });
      check_symmetry(game, legal);
      if (!seen_[seat] || !random_.below(16)) seen_[seat] = game;
      if (!mid_turn(game)) {
        check_protocol(trail, bots[seat]);
        turn_start_ = game;
      }

      if (careful && chosen.wins_in && promised < 0) promised = seat;
      const Move move = random_.pick(careful ? chosen : legal);
      say("move", game.text(move));
      trail = trail.then(move);
      trail.news.clear();
      picture(trail.game, trail.line);  // The play page asks for it, after the end too.
      bots[seat].trail = bots[seat].trail.then(move);
      if (mid_turn(trail.game))
        demand(trail.game.mover() == seat, "mid_turn() is true although the mover has changed.");
      else
        check_line(trail);
    }
    const int result = trail.game.result();
    demand(result >= -1 && result <= 1,
           "result() is " + std::to_string(result) + ", not 1, 0 or -1.");
    demand(promised < 0 || result_for(trail.game, promised) > 0,
           "candidates() set wins_in, and its side did not win.");
    return earlier.size();
  }

 private:
  static bool same(const G& a, const G& b) {
    if constexpr (requires { a.hash(); })
      return a == b;
    else
      return !std::memcmp(&a, &b, sizeof a);
  }

  void check_progress(const G& game, std::vector<G>& earlier) {
    demand(earlier.size() < longest_game, "The game never ends: it has gone on for 10,000 plies.");
    for (size_t ply = earlier.size() - std::min<size_t>(earlier.size(), 200); ply < earlier.size();
         ++ply)
      if (same(game, earlier[ply]))
        throw Fault{
            "The game never ends if its moves are repeated: the position is the same as after " +
            std::to_string(ply) +
            " plies. Count the plies in Game, cap them, and compare them in ==."};
    earlier.push_back(game);
  }

  void check_moves(const G& game, const Moves& legal) {
    demand(legal.count,
           "moves() is empty although over() is false. Make a pass a move, or skip the seat in "
           "play().");
    std::set<std::string> texts;
    for (const Move& move : legal) {
      std::string text = game.text(move);
      demand(!text.empty() && printable(text), "A move's text is not one line of ASCII.");
      const std::string fault = "The move text " + quote(text) + " does not round-trip: ";
      if (&move - legal.items < 64 || !random_.below(16))
        demand(parse_move(game, text) == move, fault + "it is read as another move, or as none.");
      for (char& letter : text) letter = std::tolower(letter);
      demand(texts.insert(text).second, fault + "two legal moves have it.");
    }
  }

  // A program's answer goes through parse(), so an illegal move that it takes would be played.
  // With each_move(), moves() need not list every spelling of a legal move.
  void check_parse(const G& game, const Moves& legal, const std::string& last) {
    if (legal.cut_short || requires(bool (*visit)(const Move&)) { game.each_move(visit); }) return;
    for (const std::string& text : {last, std::string(), std::string("pass"), std::string("-7")}) {
      const auto move = parse_move(game, text);
      demand(!move || std::count(legal.begin(), legal.end(), *move),
             "parse() reads " + quote(text) + " as a move that is not legal. It must give none.");
    }
  }

  void check_candidates(const G& game, const Moves& legal, const Moves& chosen) {
    if constexpr (requires { game.candidates(); }) {
      demand(chosen.count, "candidates() is empty although over() is false.");
      demand(!chosen.wins_in || (chosen.count == 1 && chosen.wins_in > 0 && chosen.wins_in < 10000),
             "candidates() sets wins_in, which needs exactly one move and 1 to 9,999 plies.");
      for (const Move& move : chosen)
        demand(legal.cut_short ? parse_move(game, game.text(move)) == move
                               : std::count(legal.begin(), legal.end(), move),
               "candidates() has a move that is not legal.");
      auto wins = [&](const Move& move) {
        return after(game, move).over() && result_for(after(game, move), game.mover()) > 0;
      };
      demand(std::any_of(chosen.begin(), chosen.end(), wins) ||
                 std::none_of(legal.begin(), legal.end(), wins),
             "candidates() leaves out a move that wins at once.");
    }
    if constexpr (requires { game.playout_move(random_); }) {
      const Move move = game.playout_move(random_);
      demand(parse_move(game, game.text(move)) == move, "playout_move() is not legal.");
    }
  }

  // The result that is claimed must be the best of those after the moves.
  void check_lead([[maybe_unused]] const G& game, [[maybe_unused]] const Moves& legal) {
    if constexpr (requires { game.exact_lead(); }) {
      const auto lead = game.exact_lead();
      if (!lead || legal.cut_short) return;
      const int side = 1 - 2 * game.mover();
      auto result = [&](int number) { return side * std::clamp(number, -1, 1); };
      int best = -1;
      for (const Move& move : legal) {
        const G next = after(game, move);
        const std::optional<int> later = next.over() ? next.result() : next.exact_lead();
        demand(later.has_value(),
               "exact_lead() is known here, but not after " + quote(game.text(move)) + '.');
        best = std::max(best, result(*later));
      }
      demand(best == result(*lead), "exact_lead() promises another result than the best move's.");
    }
  }

  void check_actions([[maybe_unused]] const G& game, [[maybe_unused]] const Moves& legal) {
    if constexpr (requires { G::actions; }) {
      std::set<int> seen;
      for (const Move& move : legal) {
        const int action = game.action(move);
        demand(
            action >= 0 && action < G::actions[game.mover()] && seen.insert(action).second,
            "action() of " + quote(game.text(move)) + " is out of range, or another move's too.");
      }
    }
    if constexpr (requires { game.action_image(0, 0); }) {
      const int symmetry = random_.below(G::symmetries);
      const Move move = random_.pick(legal);
      const G mirror = game.image(symmetry);
      const Moves mirrored = mirror.moves();
      auto matches = [&](const Move& other) {
        return mirror.action(other) == game.action_image(game.action(move), symmetry) &&
               looks(after(mirror, other)) == looks(after(game, move).image(symmetry));
      };
      demand(std::any_of(mirrored.begin(), mirrored.end(), matches),
             "action_image() does not follow image() for " + quote(game.text(move)) + '.');
    }
  }

  template <class I>
  void check_inputs(const std::string& name, const G& game, const Moves& legal) {
    const std::string set = "The input set " + name;
    const auto inputs = active<I>(game);
    for (int input : inputs)
      if (input < 0 || input >= I::size)
        throw Fault{set + " gives the index " + std::to_string(input) +
                    ", which is out of range for size " + std::to_string(I::size) + '.'};
    demand(int(inputs.size()) <= I::max_active,
           set + " has " + std::to_string(inputs.size()) + " active inputs, more than max_active.");
    demand(head<I>(game) >= 0 && head<I>(game) < I::heads, set + " gives a head out of range.");
    if (!inputs.empty()) {
      const int input = *std::next(inputs.begin(), random_.below(inputs.size()));
      demand(printable(meaning<I>(game, input).text), set + " has a meaning that is not ASCII.");
    }

    // Counts below 0 are harmless on the way, as they are in the net's sums.
    std::multiset<int> added, removed;
    auto add = [&](int input) { added.insert(input); };
    auto remove = [&](int input) { removed.insert(input); };
    [[maybe_unused]] auto compare = [&](const G& from, const G& to, const std::string& what) {
      for (const auto& part : {added, removed})
        for (int input : part)
          demand(input >= 0 && input < I::size,
                 set + " has an index out of range in its " + what + '.');
      added.merge(active<I>(from));
      removed.merge(active<I>(to));
      demand(added == removed, set + " differs from encode() in its " + what + '.');
      added.clear();
      removed.clear();
    };
    for (int tries = 0; tries < 2; ++tries) {
      const Move move = random_.pick(legal);
      const G next = after(game, move);
      if (next.over()) continue;
      if constexpr (requires { I::update(prepared<I>(game), move, next, remove, add); }) {
        I::update(prepared<I>(game), move, next, remove, add);
        compare(game, next, "incremental update for the move " + quote(game.text(move)));
      }
    }
    if constexpr (requires { I::view(game); })
      if (const auto& other = seen_[game.mover()]) {
        I::difference(I::view(*other), I::view(game), remove, add);
        compare(*other, game, "difference() from an earlier position");
      }
  }

  // The images of a position's children must be the children of its image.
  void check_symmetry(const G& game, const Moves& legal) {
    if (symmetries<G>() == 1 || legal.cut_short) return;
    const int symmetry = random_.below(symmetries<G>());
    const std::string fault = "Symmetry " + std::to_string(symmetry) + " is none: ";
    const G mirror = image(game, symmetry);
    demand(symmetry || looks(mirror) == looks(game), "image(0) must be the position itself.");
    demand(!mirror.over(), fault + "the game is over in the image.");
    const Moves mirrored = mirror.moves();
    demand(mirrored.count == legal.count, fault + "the image has another number of moves.");
    const Move move = random_.pick(legal);
    const G next = after(game, move);
    const std::string expected = next.over() ? "" : looks(image(next, symmetry));
    auto matches = [&](const Move& other) {
      const G child = after(mirror, other);
      if (child.over() != next.over()) return false;
      if (next.over()) return result_for(child, mirror.mover()) == result_for(next, game.mover());
      return looks(child) == expected;
    };
    demand(std::any_of(mirrored.begin(), mirrored.end(), matches),
           fault + "no move in the image does what " + quote(game.text(move)) + " does here.");
  }

  void check_protocol(const Trail<G>& trail, Follower<G>& bot) {
    const G& game = trail.game;
    const Lines intro = G::intro(game.mover()), prompt = game.prompt(trail.line);
    demand(G::intro(0).size() == G::intro(1).size(), "intro() needs as many lines for each seat.");
    demand(!prompt.empty(), "prompt() gives no line.");
    for (const Lines& lines : {intro, prompt})
      for (const std::string& line : lines)
        demand(printable(line) && !line.ends_with(' '),
               "The protocol's line " + quote(line) + " must be ASCII, with no space at its end.");
    for (size_t count = 1; count <= prompt.size(); ++count)
      demand(
          G::prompt_complete({prompt.begin(), prompt.begin() + count}) == (count == prompt.size()),
          "The protocol loses track: prompt_complete() is wrong after " + std::to_string(count) +
              " of " + std::to_string(prompt.size()) + " lines.");
    demand(normalised<G>(prompt) == prompt, "normalise() changes the lines that prompt() gives.");
    const auto began = std::clock();
    const bool fits = bot.hear(intro, prompt);
    demand(std::clock() - began < slowest_ * CLOCKS_PER_SEC,
           "The protocol is too slow: finding the opponent's moves takes a bot its whole turn. "
           "Add read_last(), or make prompt() quicker.");
    demand(fits && looks(bot.trail.game) == looks(game),
           "The protocol loses track: a bot in seat " + std::to_string(game.mover()) +
               " cannot tell this position from its input. Does prompt() show each move and, with "
               "a random setup, does read_setup() find it?");
    if constexpr (requires(G shown) { shown.resync(prompt); }) {
      G shown = game;
      shown.resync(prompt);
      demand(looks(shown) == looks(game), "resync() changes a position that fits its input.");
    }
  }

  void check_line(const Trail<G>& trail) {
    G game = turn_start_;
    const auto steps = parse_line(game, read_reply<G>(trail.line));
    for (const Move& move : steps) game.play(move);
    demand(!steps.empty() && looks(game) == looks(trail.game),
           "The line " + quote(trail.line) + " does not round-trip: it is not read as this turn.");
  }

  Random random_;
  double slowest_;            // The CPU seconds that a bot may take to follow the opponent.
  std::optional<G> seen_[2];  // Some earlier position of each mover, often from another game.
  G turn_start_;
};

}  // namespace pz::bound
