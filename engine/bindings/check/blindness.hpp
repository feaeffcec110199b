// Finds an input set that tells hardly any positions apart, from which no net can learn.
#pragma once

#include <map>
#include <set>

#include "check/report.hpp"

namespace pz::bound {

inline void report_blindness(const std::string& set, const std::string& evidence,
                             const std::pair<Path, Path>& example) {
  say("finding", "The input set " + set + " tells hardly any positions apart: " + evidence +
                     ". Does encode() add an input for each part of the position? These two have "
                     "the same inputs:");
  example.first.show();
  example.second.show();
}

// A search compares the positions after a seat's moves, so their inputs must mostly differ.
template <class I>
bool check_siblings(const std::string& set, const std::vector<Path>& positions, Random& random) {
  int pairs = 0, alike = 0;
  std::optional<std::pair<Path, Path>> example;
  for (const Path& parent : positions) {
    alarm(patience);
    Path a = parent, b = parent;
    a.play(random_move(parent.game, random));
    b.play(random_move(parent.game, random));
    if (a.game.over() || b.game.over() || a.moves.back() == b.moves.back()) continue;
    if (!std::memcmp(&a.game, &b.game, sizeof(Game))) continue;
    ++pairs;
    if (inputs_digest<I>(a.game) != inputs_digest<I>(b.game)) continue;
    ++alike;
    if (!example || a.moves.size() < example->first.moves.size()) example = {a, b};
  }
  if (pairs < 50 || alike < 0.8 * pairs) return true;
  report_blindness(
      set,
      "two moves from one position give the same inputs " + percent(alike, pairs) + " of the time",
      *example);
  return false;
}

// Positions are counted by their legal moves, so that a counter which the net need not see does
// not count.
template <class I>
void check_variety(const std::string& set, const std::vector<Path>& positions) {
  constexpr size_t most_positions_a_list = 20;
  std::map<uint64_t, const Path*> by_inputs;
  std::set<uint64_t> move_lists;
  std::optional<std::pair<Path, Path>> example;
  for (const Path& path : positions) {
    alarm(patience);
    const Path* same = by_inputs.try_emplace(inputs_digest<I>(path.game), &path).first->second;
    const uint64_t moves = moves_digest(path.game);
    move_lists.insert(moves);
    const bool shorter = !example || path.moves.size() < example->second.moves.size();
    if (shorter && moves != moves_digest(same->game)) example = {*same, path};
  }
  if (!example || move_lists.size() < most_positions_a_list * by_inputs.size()) return;
  report_blindness(set,
                   std::to_string(move_lists.size()) + " different positions give only " +
                       std::to_string(by_inputs.size()) + " different lists of inputs",
                   *example);
}

template <class I>
void check_blindness(const std::string& set, const std::vector<Path>& positions, Random& random) {
  if (check_siblings<I>(set, positions, random)) check_variety<I>(set, positions);
}

}  // namespace pz::bound
