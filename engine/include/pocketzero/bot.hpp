// The main loop of an exported bot: it reads the referee's input, searches and answers.
#pragma once

#include <cmath>
#include <iostream>

#include "pocketzero/budget.hpp"
#include "pocketzero/intact.hpp"
#include "pocketzero/protocol.hpp"
#include "pocketzero/scales.hpp"

namespace pz {

// A line of input, less any white space at its end. The bot ends with its input.
inline std::string read_line() {
  std::string line;
  if (!std::getline(std::cin, line)) std::exit(0);
  return line.substr(0, line.find_last_not_of(" \r") + 1);
}

inline const double launched = now();

// For export/verify.py. A game is its setup, its moves and an empty line. Before each move, this
// prints the book's moves, and then the net's value or a search's value, evaluations and move.
template <class Game, class Searcher, bool HasBook>
void verify(const auto& net, [[maybe_unused]] const auto& book, typename Searcher::Settings tuning,
            int evals) {
  tuning.megabytes = 1;
  for (std::string line;;) {
    const std::string setup = read_line();
    Trail<Game> trail{*start<Game>(setup), "", "", {}};
    const Game& game = trail.game;
    Searcher search(net, tuning);
    search.reset(game);
    while (!(line = read_line()).empty()) {
      if constexpr (HasBook)
        for (const auto& move : book.moves(setup, trail)) std::cout << game.text(move) << '\t';
      if (evals) {
        const auto thought = search.think({evals, INFINITY});
        std::cout << int(thought.value * value_one) << ' ' << thought.evals << ' '
                  << game.text(thought.move) << '\n';
      } else {
        std::cout << net.value(net.sum(game), game) << '\n';
      }
      const auto move = *parse_move(game, line);
      trail = trail.then(move);
      search.advance(move);
    }
  }
}

// `Searcher` is one of concepts.hpp, and is made from the net and its settings.
template <class Game, class Searcher, bool HasBook>
void run_bot(const auto& net, const auto& book, typename Searcher::Settings tuning, const char* id,
             double first_ms, double turn_ms) {
  if (const char* evals = std::getenv("POCKETZERO_VERIFY"))
    verify<Game, Searcher, HasBook>(net, book, tuning, std::atoi(evals));
  Searcher search(net, tuning);
  first_ms = std::max(first_ms - (now() - launched) * 1000, 1.0);  // The start may count too.
  if (const char* ms = std::getenv("POCKETZERO_MS")) first_ms = turn_ms = std::atof(ms);
  const char* opening = std::getenv("POCKETZERO_OPENING");  // In the form of a trail's history.
  Follower<Game> follower;
  auto& trail = follower.trail;
  Lines intro;
  [[maybe_unused]] std::vector<Lines> prompts;
  while (intro.size() < Game::intro(0).size()) intro.push_back(read_line());
  for (bool first = true;; first = false) {
    Lines prompt{read_line()};
    const double began = now(), end = began + (first ? first_ms : turn_ms) / 1000;
    while (!Game::prompt_complete(prompt)) prompt.push_back(read_line());

    const bool fits = follower.hear(intro, prompt);
    if constexpr (requires { Game::lower_league(prompts); }) {
      prompts.push_back(prompt);
      const std::string line = Game::lower_league(prompts);
      if (!line.empty() && !fits) {
        std::cout << line << std::endl;
        continue;
      }
    }
    if (!fits) {
      if constexpr (requires { trail.game.resync(prompt); }) {
        std::cerr << "The input contradicts this bot's game. It resynchronises.\n";
      } else {
        std::cerr << "The input contradicts this bot's game. It goes on as if it had read:";
        for (const auto& line : trail.game.prompt(trail.line)) std::cerr << ' ' << quote(line);
        std::cerr << '\n';
      }
    }
    if (first || !fits)
      search.reset(trail.game);
    else
      for (const auto& move : trail.news) search.advance(move);

    do {
      double deadline = end;
      if constexpr (requires { trail.game.mid_turn(); }) deadline -= later_steps * (end - now());
      std::optional<typename Game::Move> given;
      // While the real game looks like a lower league's, it gets that league's move.
      if constexpr (requires { Game::lower_league(prompts); })
        if (const std::string line = Game::lower_league(prompts); !line.empty())
          given = parse_move(trail.game, line);
      if (opening && *opening)
        for (const auto& move : trail.game.moves())
          if (std::string(opening).starts_with(trail.then(move).history)) given = move;
      std::optional<Thought<typename Game::Move>> known;
      if constexpr (HasBook)
        if (!given) known = book.play(follower.setup, trail, search, deadline);
      auto thought = known ? *known : search.think({INT64_MAX, deadline});
      if (given) thought.move = *given;
      std::string report = "{\"id\":" + quote(id) + ",\"value\":" + std::to_string(thought.value) +
                           ",\"evals\":" + std::to_string(thought.evals) +
                           ",\"ms\":" + std::to_string(int((now() - began) * 1000));
      if (known) report += ",\"book\":true";
      if constexpr (requires { Game::read_setup(prompt); })
        report += ",\"setup\":" + quote(follower.setup);
      // Before the answer, so that the arena shows it with this turn.
      if (!mid_turn(trail.game)) std::cerr << report + ",\"moves\":[" + trail.history + "]}\n";
      trail = trail.then(thought.move);
      if (!known) search.advance(thought.move);
    } while (mid_turn(trail.game));
    std::cout << trail.line << std::endl;
  }
}

}  // namespace pz
