// Hands self-play's games to Python. See engine/records.py.
#pragma once

#include "pocketzero/selfplay.hpp"

namespace pz::bound {

using Emit = void (*)(const void*, int64_t);

// Calls `play` until `positions` are recorded or `seconds` are over, then emits each column.
void record_games(int64_t positions, double seconds, Emit emit, auto play) {
  const double deadline = now() + seconds;
  Records records;
  do play(records);
  while (records.positions < positions && now() < deadline);
  auto emit_all = [&](const auto&... column) {
    (emit(column.data(), column.size() * sizeof column[0]), ...);
  };
  emit_all(records.setups.offsets, records.setups.bytes, records.offsets, records.first_plies,
           records.results, records.moves.offsets, records.moves.bytes, records.values,
           records.random);
}

}  // namespace pz::bound
