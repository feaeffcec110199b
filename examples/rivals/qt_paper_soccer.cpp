// Lets `pocketzero bench paper_soccer --rival` time jdermont/QtPaperSoccer. See docs/speed.md.
// It reads one position a line, searches each for 200 ms, and prints evaluations and CPU seconds.
#include <bits/stdc++.h>

#include "cpumctstt.h"

struct CountingNet : NetworkDeep {
  using NetworkDeep::NetworkDeep;
  long evaluations = 0;

  float getScoreDiff(const std::vector<int>& base, const std::vector<int>& added, int id) override {
    ++evaluations;
    return NetworkDeep::getScoreDiff(base, added, id);
  }
};

int main(int count, char** arguments) {
  if (count != 2 || !std::ifstream(arguments[1])) {
    std::cerr << "Name the file 96_32_net.\n";
    return 2;
  }
  std::srand(1);
  Pitch(8, 10).GENERATE_ALL_EDGES();
  CountingNet net(1466, 96, 32);
  net.load(arguments[1]);
  net.type = 2;
  const auto engine = std::make_unique<CpuMctsTTRParallel>(1 << 21);
  engine->agent = &net;
  engine->moveLimit = 750;

  std::clock_t ticks = 0;
  for (std::string line; std::getline(std::cin, line);) {
    Game game;
    game.currentPlayer = TWO;  // Its players are numbered the other way round.
    std::istringstream turns(line);
    for (std::string turn; turns >> turn;) game.makeMove(turn);
    engine->setGame(&game);
    engine->setPlayer(game.currentPlayer);
    engine->ss.str("");
    ticks -= std::clock();
    engine->getBestMove(200000, 1);
    ticks += std::clock();
  }
  std::cout << net.evaluations << ' ' << double(ticks) / CLOCKS_PER_SEC << '\n';
}
