// Puts the engine through its paces for one game and input set, for a build with sanitizers.
#include <cstdio>
#include <memory>

#include "pocketzero/bot.hpp"
#include "pocketzero/mcts.hpp"
#include "pocketzero/search.hpp"
#include "pocketzero/selfplay.hpp"

#define CHECK(condition) \
  if (!(condition)) std::printf("failed: %s\n", #condition), std::exit(1)

using Net = pz::Net<Game, pz::bound::Inputs, 24, 12>;

int main() {
  pz::Random random(1);
  const auto net = std::make_unique<Net>();
  net->load([&] { return random.below(61) - 30; });

  // One megabyte fills up within a move, so the tree is pruned again and again.
  const pz::tree::Tuning tuning{0.4, 0.5, 0.1, 0.6, 0.6, 1};
  pz::tree::Search<Game, Net> search(*net, tuning);
  pz::Mcts<Game> mcts(1, 1);
  Game game = *pz::start<Game>(pz::deal<Game>(random));
  search.reset(game);
  mcts.reset(game);
  for (int ply = 0; !game.over(); ++ply) {
    const auto move = game.mover() ? mcts.think({100, INFINITY}).move
                                   : search.think({ply < 12 ? 50000 : 500, INFINITY}).move;
    CHECK(pz::parse_move(game, game.text(move)));
    game.play(move);
    search.advance(move);
    mcts.advance(move);
  }

  pz::Records records;
  pz::SelfPlay<Game, decltype(search)> games(search, {30, 4, 0.1, 0.2, 5}, 1);
  for (int round = 0; round < 5; ++round) games.play_family(records);
  CHECK(records.positions > 0);
  std::puts("ok");
}
