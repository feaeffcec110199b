// How several threads share one tree, with a lock in each node. one_thread.hpp explains the
// members.
#pragma once

#include <future>
#include <thread>
#include <vector>

#include "pocketzero/search/store.hpp"

namespace pz::tree {

struct ManyThreads {
  static constexpr int virtual_loss = value_one / 8;
  static constexpr int most_spins = 10000;  // After these, the holder may have lost its core.

  // A node is held for well under a microsecond, so waiting threads spin.
  static void lock(auto& node) {
    for (int spins = 0; __atomic_exchange_n(&node.locked, true, __ATOMIC_ACQUIRE);)
      while (__atomic_load_n(&node.locked, __ATOMIC_RELAXED))
        if (++spins > most_spins) std::this_thread::yield();
  }

  static void unlock(auto& node) { __atomic_store_n(&node.locked, false, __ATOMIC_RELEASE); }

  // While a thread is below a move, that move looks worse, so that the others spread out.
  static void descend(auto& node, Score& score) {
    score.rank = std::max(score.rank - virtual_loss, -win_now);
    unlock(node);
  }

  // Threads claim the memory in pieces, and leave room for each other's last one.
  static size_t allocate(auto& store, Claim& claim, size_t size, int threads) {
    if (claim.used + size > claim.end) {
      claim.used = __atomic_fetch_add(&store.used, store.piece, __ATOMIC_RELAXED);
      claim.end = claim.used + store.piece;
      claim.full = claim.end + store.piece * threads > store.capacity;
    }
    const size_t first = claim.used;
    claim.used += size;
    return first;
  }

  static bool any(auto& workers, auto work) {
    std::vector<std::future<bool>> others;
    for (size_t i = 1; i < workers.size(); ++i)
      others.push_back(std::async(std::launch::async, work, std::ref(workers[i])));
    bool any = work(workers[0]);
    for (auto& other : others) any |= other.get();
    return any;
  }
};

}  // namespace pz::tree
