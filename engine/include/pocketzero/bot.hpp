// The main loop of an exported bot: it follows the game from the referee's input, and answers.
#pragma once

#include <iostream>

#include "pocketzero/search.hpp"

namespace pz {

// Gives the net's numbers one by one. export/packing.py describes the text.
inline auto unpacker(const char16_t* text, int paired, int step) {
  return [=, index = 0]() mutable {
    int code = *text - (*text < 0xAC00 ? 0x3400 : 0x4000);
    if (index == paired) return ++text, code - 19404;
    text += index % 2;
    return ((index++ % 2 ? code / 197 : code % 197) - 98) * step;
  };
}

// Appends a line of input, less any white space at its end. The bot ends with its input.
inline void read_line(Lines& lines) {
  std::string line;
  if (!std::getline(std::cin, line)) std::exit(0);
  lines.push_back(line.substr(0, line.find_last_not_of(" \r") + 1));
}

inline int differences(const Lines& a, const Lines& b) {
  int count = a.size() != b.size();
  for (size_t i = 0; i < a.size() && i < b.size(); ++i) count += a[i] != b[i];
  return count;
}

// For the exporter's check: reads one move a line, and prints the value after each.
template <class Game>
void print_values(const auto& net) {
  Game game;
  for (Lines lines;; lines.clear()) {
    read_line(lines);
    for (auto move : game.moves())
      if (game.text(move) == lines[0]) {
        game.play(move);
        break;
      }
    if (game.over())
      game = Game();
    else
      std::cout << net.value(net.sum(game), game) << '\n';
  }
}

template <class Game, class Net>
void run_bot(const Net& net, Tuning tuning, const char* id, double first_ms, double turn_ms) {
  if (std::getenv("POCKETZERO_VALUES")) print_values<Game>(net);
  if (const char* ms = std::getenv("POCKETZERO_MS")) first_ms = turn_ms = std::atof(ms);
  Search<Game, Net> search(net, tuning);
  Game game;
  search.reset(game);
  std::string history;  // The items of a JSON list. A local match gives its opening in this form.
  const char* opening = std::getenv("POCKETZERO_OPENING");
  auto with = [&](auto move) {
    return history + (history.empty() ? "\"" : ",\"") + game.text(move) + '"';
  };
  auto play = [&](auto move) {
    history = with(move);
    game.play(move);
    search.advance(move);
  };
  Lines lines;
  while (lines.size() < Game::intro(0).size()) read_line(lines);
  for (double ms = first_ms;; ms = turn_ms) {
    lines.clear();
    read_line(lines);
    const double began = now();
    while (!Game::prompt_complete(lines)) read_line(lines);

    // The opponent made the move after which the referee would have sent these lines.
    if (!history.empty() || lines != game.prompt(nullptr)) {
      auto distance = [&](auto move) {
        return differences(after(game, move).prompt(&move), lines);
      };
      const auto moves = game.moves();
      auto move = moves.items[0];
      for (auto other : moves)
        if (distance(other) < distance(move)) move = other;
      if (distance(move)) std::cerr << "The input fits no legal move. Taking the closest.\n";
      play(move);
    }
    if (game.over()) return;

    auto thought = search.think({INT64_MAX, began + ms / 1000});
    for (auto move : game.moves())
      if (opening && std::string(opening).starts_with(with(move))) thought.move = move;
    const std::string report = std::string("{\"id\":\"") + id +
                               "\",\"value\":" + std::to_string(thought.value) +
                               ",\"evals\":" + std::to_string(thought.evals) +
                               ",\"ms\":" + std::to_string(int((now() - began) * 1000)) +
                               ",\"moves\":[" + history + "]}\n";
    std::cerr << report;  // First, so that the arena shows it with this turn.
    std::cout << game.text(thought.move) << std::endl;
    play(thought.move);
  }
}

}  // namespace pz
