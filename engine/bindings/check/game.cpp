// The program behind `check-game`. See engine/rules/check.py, whose build defines EACH_INPUT_SET.
#include "check/blindness.hpp"
#include "check/contracts.hpp"
#include "check/equality.hpp"
#include "check/results.hpp"

namespace pz::bound {

struct Options {
  uint64_t seed;
  size_t games;           // At most, under all the contracts.
  double seconds;         // After these, no such game starts.
  double slowest;         // The CPU seconds that a bot may take to follow the opponent.
  double survey_seconds;  // For each part of the survey.
  bool one_sided;
};

// Looks for the mistakes that no single position shows.
inline void survey(const Options& options) {
  constexpr size_t most_games = 400, positions_a_game = 6;
  Random random(options.seed);
  std::vector<Path> games, positions;
  const double began = now();
  while (games.size() < most_games) {
    const bool enough = games.size() >= ResultCheck::fewest_games;
    if (!games.empty() && now() > began + options.survey_seconds * (enough ? 1 : 4)) break;
    games.push_back(
        announced_game(random, [&](const Game& game) { return random_move(game, random); }));
    for (size_t count = 0; count < positions_a_game; ++count)
      positions.push_back(games.back().first(random.below(games.back().moves.size())));
  }
  if (!options.one_sided) ResultCheck(games, random).run();
  EACH_INPUT_SET([&]<class I>(const char* name) { check_blindness<I>(name, positions, random); });
  check_equality<Game>(positions, random, options.survey_seconds);
}

inline void check(const Options& options) {
  alarm(patience);
  Checker<Game> checker(options.seed, options.slowest);
  EACH_INPUT_SET([]<class I>(const std::string& name) {
    if constexpr (!std::is_final_v<I>) check_members<I>("The input set " + name);
    check_parts<I>("The input set " + name);
  });
  const double deadline = now() + options.seconds;
  size_t games = 0, plies = 0;
  // Every other game keeps to the moves that a search would try, and so lasts longer.
  while (games < options.games && (games < 2 || now() < deadline))
    plies += checker.play_game(games++ % 2);
  survey(options);
  say("passed", std::to_string(games) + ' ' + std::to_string(plies));
}

// It comes before the game's own constants are worked out, which may hang too.
__attribute__((constructor(101))) static void set_first_alarm() { alarm(patience); }

}  // namespace pz::bound

int main(int, char** words) {
  const pz::bound::Options options{std::stoull(words[1]), std::stoull(words[2]),
                                   std::stod(words[3]),   std::stod(words[4]),
                                   std::stod(words[5]),   std::stoi(words[6]) != 0};
  pz::bound::reporting_faults([&] { pz::bound::check(options); });
}
