// Games of a net against itself, recorded column by column as a shard stores them.
#pragma once

#include <cmath>
#include <limits>
#include <sstream>

#include "pocketzero/concepts.hpp"
#include "pocketzero/notation.hpp"
#include "pocketzero/watch.hpp"

namespace pz {

bool in_table([[maybe_unused]] const auto& game) {
  if constexpr (requires { game.exact_lead(); }) return game.exact_lead().has_value();
  return false;
}

struct SelfPlayStyle {
  int64_t evals;                // Per move.
  int opening_plies;            // A game starts with up to this many random moves.
  float temperature;            // The spread of the noise on each move's value.
  float side_games;             // Per ply of a game. Each leaves it by one random move.
  int side_plies;               // A side game is left unfinished after this many moves.
  bool against_random = false;  // For Q-nets: one seat of each game moves at random.
  char* trace = nullptr;        // Memory for a Trace, if one is wanted.
  // Positions for games to begin in. Each is a setup and its moves, with a line end after each.
  const char* const* starts = nullptr;
  int start_count = 0;
  float start_share = 0;  // The share of the games that begin in one.
};

// The present game's setup and moves, one a line, for the report of a crash or a hang.
class Trace {
 public:
  static constexpr size_t capacity = 1 << 16;  // In bytes.

  Trace(char* memory, const std::string& setup) : memory_(memory) { note(setup); }

  const std::string& note(const std::string& line) {
    if (memory_ && used_ + line.size() + 2 <= capacity) {
      used_ += line.copy(memory_ + used_, line.size());
      memory_[used_++] = '\n';
      memory_[used_] = 0;
    } else {
      memory_ = nullptr;
    }
    return line;
  }

 private:
  char* memory_;
  size_t used_ = 0;
};

// Arrow's layout for a column of strings.
struct TextColumn {
  std::string bytes;
  std::vector<int32_t> offsets{0};

  void add(const std::string& text) {
    bytes += text;
    offsets.push_back(bytes.size());
  }
};

struct Records {
  static constexpr int8_t unfinished = 2;
  // One entry per game. Game i owns the plies from offsets[i] to offsets[i + 1].
  TextColumn setups;
  std::vector<int32_t> offsets{0}, first_plies;
  std::vector<int8_t> results;
  // One entry per ply.
  TextColumn moves;
  std::vector<float> values;
  std::vector<uint8_t> random;
  int64_t positions = 0;  // Plies that were searched.
};

template <class Game, SelfPlaySearcher<Game> Searcher>
class SelfPlay {
 public:
  SelfPlay(Searcher& searcher, SelfPlayStyle style, uint64_t seed)
      : search_(searcher), style_(style), random_(seed) {}

  // Records one game and its side games.
  void play_family(Records& records) {
    const auto [setup, given, random_plies] = begin();
    const Game first = *start<Game>(setup);
    const Line main = play(setup, first, given, random_plies, INT32_MAX, records);
    for (int left = style_.side_games * main.size() + random_.fraction(); left--;) {
      Line line(main.begin(), main.begin() + random_.below(main.size()));
      Game game = first;
      for (const Ply& ply : line) game.play(ply.move);
      line.push_back({random_.pick(candidates(game)), true});
      if (!(line.back().move == main[line.size() - 1].move) &&
          !after(game, line.back().move).over())
        play(setup, first, line, 0, style_.side_plies, records);
    }
  }

 private:
  using Move = typename Game::Move;
  struct Ply {
    Move move;
    bool random;
  };
  using Line = std::vector<Ply>;

  struct Beginning {
    std::string setup;
    Line line;
    int random_plies;  // That follow the line.
  };

  [[gnu::cold]] Beginning begin() {
    if (!style_.start_count || random_.fraction() >= style_.start_share)
      return {deal<Game>(random_), {}, random_.below(style_.opening_plies + 1)};
    std::istringstream texts(style_.starts[random_.below(style_.start_count)]);
    Beginning beginning{};
    std::getline(texts, beginning.setup);
    Game game = *start<Game>(beginning.setup);
    for (std::string text; std::getline(texts, text);) {
      beginning.line.push_back({*parse_move(game, text), true});
      game.play(beginning.line.back().move);
    }
    return beginning;
  }

  // Repeats `line`, then searches up to `plies` positions, and moves at random in the first few.
  Line play(const std::string& setup, Game game, Line line, int random_plies, int plies,
            Records& records) {
    Trace trace(style_.trace, setup);
    auto record = [&](const Ply& ply, float value) {
      records.moves.add(trace.note(game.text(ply.move)));
      records.values.push_back(value);
      records.random.push_back(ply.random);
      game.play(ply.move);
    };
    records.setups.add(setup);
    records.first_plies.push_back(line.size());
    for (const Ply& ply : line) record(ply, std::numeric_limits<float>::quiet_NaN());
    search_.reset(game);
    for (int searched = 0; searched < plies && !game.over(); ++searched) {
      require_an_end(line.size());
      if (searched && in_table(game)) break;  // The net is never asked about the rest.
      ++records.positions;
      const auto thought = search_.think({style_.evals, INFINITY});
      const Move move = searched < random_plies ? random_.pick(candidates(game))
                        : thought.proven        ? thought.move
                                                : noisy_move();
      line.push_back({move, !(move == thought.move)});
      record(line.back(), thought.value);
      search_.advance(move);
    }
    records.offsets.push_back(records.values.size());
    records.results.push_back(game.over() ? game.result() : Records::unfinished);
    return line;
  }

  // The highest merit plus Gumbel noise is a sample from the softmax of the merits.
  Move noisy_move() {
    Move best{};
    float highest = -INFINITY;
    search_.each_choice([&](const Move& move, float merit) {
      const float noise = -std::log(-std::log(random_.fraction()));
      const float noisy = merit + style_.temperature * noise;
      if (noisy > highest) {
        highest = noisy;
        best = move;
      }
    });
    return best;
  }

  Searcher& search_;
  SelfPlayStyle style_;
  Random random_;
};

}  // namespace pz
