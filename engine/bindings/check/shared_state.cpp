// A program that finds state which games share, such as a static buffer. Games run side by side on
// threads, where they would overwrite it for each other. See engine/rules/check.py.
#include <ctime>
#include <future>

#include "check/report.hpp"
#include "pocketzero/budget.hpp"

#ifdef __linux__
extern "C" char __data_start[], _end[];  // The linker puts all static variables between these.
#endif

namespace pz::bound {

inline std::string_view static_memory() {
#ifdef __linux__
  return {__data_start, _end};
#else
  return {};
#endif
}

// Plays a seeded game with the members that matches and searches call, and returns a digest of
// their answers. `after_call` hears each member's name.
uint64_t digest_of_game(uint64_t seed, auto after_call) {
  Random random(seed);
  Path path = Path::dealt(random);
  uint64_t digest = 0;
  std::optional<Game> earlier[2];  // The last position of each mover.
  auto note = [&](const char* member, uint64_t answer) {
    digest = Random(digest + answer).next();
    after_call(member, path);
  };
  auto note_optional = [&](const auto& game) {
    if constexpr (requires { game.candidates(); }) note("candidates()", game.candidates().count);
    if constexpr (requires { game.hash(); }) note("hash()", game.hash());
    if constexpr (requires { game.exact_lead(); })
      note("exact_lead()", game.exact_lead().value_or(0));
    if constexpr (requires { game.playout_move(random); }) {
      game.playout_move(random);
      note("playout_move()", 0);
    }
  };
  auto note_inputs = [&]<class I>(const Game::Move& move) {
    note("encode()", inputs_digest<I>(path.game));
    uint64_t sum = 0;
    auto sink = [&](int input) { sum += input; };
    const Game next = after(path.game, move);
    after_call("play()", path);
    if (next.over()) return;
    if constexpr (requires { I::update(I::prepare(next), move, next, sink, sink); })
      I::update(I::prepare(path.game), move, next, sink, sink);
    else if constexpr (requires { I::update(next, move, next, sink, sink); })
      I::update(path.game, move, next, sink, sink);
    note("update()", sum);
    if constexpr (requires { I::view(next); })
      if (const auto& other = earlier[next.mover() & 1])
        I::difference(I::view(*other), I::view(next), sink, sink);
    note("view() or difference()", sum);
  };
  note("start()", 0);
  while (!path.game.over()) {
    note("over()", path.game.mover());
    const Game::Move move = random_move(path.game, random);
    note("moves()", 0);
    const std::string text = path.game.text(move);
    note("text()", std::hash<std::string>()(text));
    note("parse()", parse_move(path.game, text) == move);
    note("prompt()", std::hash<std::string>()(path.game.prompt(text).at(0)));
    note("image()", image(path.game, symmetries<Game>() - 1).mover());
    note_optional(path.game);
    EACH_INPUT_SET([&]<class I>(const char*) { note_inputs.template operator()<I>(move); });
    earlier[path.game.mover() & 1] = path.game;
    path.play(move);
    note("play()", 0);
  }
  note("result()", path.game.result());
  return digest;
}

// Thrown to leave a game once the watch has found something, or has seen enough.
struct WatchEnded {
  bool clean;
};

// Replays games that have filled all constant tables before, so any write now is scratch work.
inline bool static_memory_stays(size_t games, double seconds) {
  const std::string before(static_memory());
  const double deadline = now() + seconds;
  auto watch = [&](const std::string& member, const Path& path) {
    alarm(patience);
    if (static_memory() != before) {
      say("finding", member + " changes a static or global variable, in this position:");
      path.show();
      throw WatchEnded{false};
    }
    if (path.moves.size() > 3 && now() > deadline) throw WatchEnded{true};
  };
  try {
    for (size_t seed = 0; seed < games; ++seed) digest_of_game(seed, watch);
  } catch (const WatchEnded& end) {
    return end.clean;
  }
  return true;
}

// This also finds what lies on the heap, or is put back after each use.
// It counts CPU time, so that the threads meet as often on a busy machine.
inline bool threads_agree(const std::vector<uint64_t>& digests, double cpu_seconds) {
  const std::clock_t deadline = std::clock() + cpu_seconds * CLOCKS_PER_SEC;
  auto replay = [&](size_t seed) {
    try {
      for (; std::clock() < deadline; seed = (seed + 1) % digests.size())
        if (digest_of_game(seed, [](auto&&...) {}) != digests[seed]) return false;
    } catch (...) {
      return false;
    }
    return true;
  };
  auto other = std::async(std::launch::async, replay, digests.size() / 2);
  const bool agrees = replay(0);
  return other.get() && agrees;
}

inline void check_shared_state() {
  constexpr double seconds = 0.1;  // For each part on one thread.
  std::vector<uint64_t> digests;
  say("stage", "alone");
  alarm(patience);
  for (const double deadline = now() + seconds; digests.size() < 2 || now() < deadline;)
    digests.push_back(digest_of_game(digests.size(), [](auto&&...) {}));
  if (!static_memory_stays(digests.size(), seconds)) return;
  say("stage", "together");
  alarm(patience);
  if (threads_agree(digests, 4 * seconds)) say("passed", "0 0");
}

__attribute__((constructor(101))) static void set_first_alarm() { alarm(patience); }

}  // namespace pz::bound

int main() { pz::bound::reporting_faults(pz::bound::check_shared_state); }
