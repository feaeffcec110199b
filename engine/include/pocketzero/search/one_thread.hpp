// How a search runs on one thread, as every bot's does. many_threads.hpp has the other policy.
#pragma once

#include "pocketzero/search/store.hpp"

namespace pz::tree {

struct OneThread {
  static void lock(auto&) {}
  static void unlock(auto&) {}

  // Leaves a locked node for the child of the edge with this score.
  static void descend(auto&, Score&) {}

  // Returns the first of `size` free cells.
  static size_t allocate(auto& store, Claim& claim, size_t size, int) {
    const size_t first = store.used;
    claim.full = first + 2 * store.largest > store.capacity;
    store.used += size;
    return first;
  }

  // Calls `work` on each worker, and returns whether any call returned true.
  static bool any(auto& workers, auto work) { return work(workers[0]); }
};

}  // namespace pz::tree
