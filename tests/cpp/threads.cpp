// Four threads analyse one game in a tree that keeps filling up, for the thread sanitizer.
// The argument is the number of evaluations a move.
#include <cstdio>
#include <memory>

#include "pocketzero/notation.hpp"
#include "pocketzero/search.hpp"
#include "pocketzero/search/many_threads.hpp"

using Net = pz::Net<Game, pz::bound::Inputs, 16, 0>;

int main(int, char** arguments) {
  pz::Random random(1);
  const auto net = std::make_unique<Net>();
  net->load([&] { return random.below(61) - 30; });
  pz::tree::Search<Game, Net, pz::tree::ManyThreads> search(*net, {0.4, 0.5, 0.1, 0.6, 0.6, 1, 4});
  Game game = *pz::start<Game>(pz::deal<Game>(random));
  search.reset(game);
  while (!game.over()) {
    const auto move = search.think({std::atoll(arguments[1]), INFINITY}).move;
    if (!pz::parse_move(game, game.text(move))) return 1;
    game.play(move);
    search.advance(move);
  }
  std::puts("ok");
}
