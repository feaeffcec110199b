// The main loop of an exported bot: it reads the referee's input, searches and answers.
#pragma once

#include <iostream>

#include "pocketzero/packing.hpp"
#include "pocketzero/protocol.hpp"
#include "pocketzero/search.hpp"

namespace pz {

// A line of input, less any white space at its end. The bot ends with its input.
inline std::string read_line() {
  std::string line;
  if (!std::getline(std::cin, line)) std::exit(0);
  return line.substr(0, line.find_last_not_of(" \r") + 1);
}

// For the exporter's check. A game is its setup, its moves and an empty line, and the value is
// printed before each move.
template <class Game>
void print_values(const auto& net) {
  for (std::string line;;)
    for (Game game = *start<Game>(read_line()); !(line = read_line()).empty();
         game.play(*parse_move(game, line)))
      std::cout << net.value(net.sum(game), game) << '\n';
}

template <class Game, class Net>
void run_bot(const Net& net, Tuning tuning, const char* id, double first_ms, double turn_ms) {
  if (std::getenv("POCKETZERO_VALUES")) print_values<Game>(net);
  if (const char* ms = std::getenv("POCKETZERO_MS")) first_ms = turn_ms = std::atof(ms);
  const char* opening = std::getenv("POCKETZERO_OPENING");  // In the form of a trail's history.
  Search<Game, Net> search(net, tuning);
  Follower<Game> follower;
  auto& trail = follower.trail;
  Lines intro;
  while (intro.size() < Game::intro(0).size()) intro.push_back(read_line());
  for (bool first = true;; first = false) {
    Lines prompt{read_line()};
    const double began = now(), end = began + (first ? first_ms : turn_ms) / 1000;
    while (!Game::prompt_complete(prompt)) prompt.push_back(read_line());

    const bool fits = follower.hear(intro, prompt);
    if (!fits) std::cerr << "The input contradicts this bot's game. It resynchronises.\n";
    if (first || !fits)
      search.reset(trail.game);
    else
      for (const auto& move : trail.news) search.advance(move);

    do {
      double deadline = end;
      // The first step's search looks at the later ones too, so it gets most of the time.
      if constexpr (requires { trail.game.mid_turn(); }) deadline -= 0.3 * (end - now());
      auto thought = search.think({INT64_MAX, deadline});
      if (opening && *opening)
        for (const auto& move : trail.game.moves())
          if (std::string(opening).starts_with(trail.then(move).history)) thought.move = move;
      std::string report = "{\"id\":" + quote(id) + ",\"value\":" + std::to_string(thought.value) +
                           ",\"evals\":" + std::to_string(thought.evals) +
                           ",\"ms\":" + std::to_string(int((now() - began) * 1000));
      if constexpr (requires { Game::read_setup(prompt); })
        report += ",\"setup\":" + quote(follower.setup);
      // Before the answer, so that the arena shows it with this turn.
      if (!mid_turn(trail.game)) std::cerr << report + ",\"moves\":[" + trail.history + "]}\n";
      trail = trail.then(thought.move);
      search.advance(thought.move);
    } while (mid_turn(trail.game));
    std::cout << trail.line << std::endl;
  }
}

}  // namespace pz
