// What lets a game that hangs or never ends be stopped. No bot holds this.
#pragma once

#include <atomic>
#include <cstddef>

namespace pz {

constexpr size_t longest_game = 10000;  // Plies.

struct EndlessGame {};

inline void require_an_end(size_t plies) {
  if (plies > longest_game) throw EndlessGame{};
}

// Work that may take long sets this now and then, and engine/native/faults.py clears it each
// second.
inline std::atomic<bool> heartbeat_seen;

// It reads first, so that threads seldom write to the cache line that they share.
inline void heartbeat() {
  if (!heartbeat_seen.load(std::memory_order_relaxed))
    heartbeat_seen.store(true, std::memory_order_relaxed);
}

}  // namespace pz
