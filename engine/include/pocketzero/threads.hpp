// What a search needs to share its tree between threads. No bot does.
#pragma once

#include <future>
#include <thread>
#include <vector>

namespace pz {

// A node is held for well under a microsecond, so waiting threads spin.
void lock(auto& node) {
  for (int spins = 0; __atomic_exchange_n(&node.locked, true, __ATOMIC_ACQUIRE);)
    while (__atomic_load_n(&node.locked, __ATOMIC_RELAXED))
      if (++spins > 10000) std::this_thread::yield();  // Its holder may have lost its core.
}

void unlock(auto& node) { __atomic_store_n(&node.locked, false, __ATOMIC_RELEASE); }

// Calls `work` on each item, all at once, and returns whether any call returned true.
bool any_in_parallel(auto& items, auto work) {
  std::vector<std::future<bool>> others;
  for (size_t i = 1; i < items.size(); ++i)
    others.push_back(std::async(std::launch::async, work, std::ref(items[i])));
  bool any = work(items[0]);
  for (auto& other : others) any |= other.get();
  return any;
}

}  // namespace pz
