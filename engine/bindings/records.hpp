// Hands self-play's games to Python. See engine/play/selfplay.py.
#pragma once

#include "pocketzero/selfplay.hpp"

namespace pz::bound {

using Emit = void (*)(const void*, int64_t);

// Calls `play` until `positions` are recorded or `seconds` are over.
Records record_games(int64_t positions, double seconds, auto play) {
  const double deadline = now() + seconds;
  Records records;
  do play(records);
  while (records.positions < positions && now() < deadline);
  return records;
}

inline void emit_columns(const Records& records, Emit emit) {
  auto emit_all = [&](const auto&... column) {
    (emit(column.data(), column.size() * sizeof column[0]), ...);
  };
  emit_all(records.setups.offsets, records.setups.bytes, records.offsets, records.first_plies,
           records.results, records.moves.offsets, records.moves.bytes, records.values,
           records.random);
}

}  // namespace pz::bound
