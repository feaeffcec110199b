// Keeps a game's exceptions from crossing into Python, and shows whether a call still makes
// progress. See engine/native/faults.py.
#pragma once

#include <unistd.h>

#include <cstdio>
#include <exception>
#include <string>
#include <utility>

#include "pocketzero/watch.hpp"

#define EXPORT extern "C" __attribute__((visibility("default")))

namespace pz::bound {

extern "C" {
__attribute__((visibility("default"))) std::atomic<int> pz_calls;     // That are under way.
__attribute__((visibility("default"))) std::atomic<int> pz_failures;  // That nobody has taken.
}
inline thread_local std::string failure;

// Describes the exception that is being handled, as the rest of a sentence about the game.
inline std::string describe_exception() {
  const std::string threw = "threw an exception";
  try {
    throw;
  } catch (const EndlessGame&) {
    return "never ends: a game of it has gone on for 10,000 plies";
  } catch (const std::exception& error) {
    return threw + " (" + error.what() + ')';
  } catch (const std::string& text) {
    return threw + " (" + text + ')';
  } catch (const char* text) {
    return threw + " (" + text + ')';
  } catch (...) {
    return threw;
  }
}

// Every exported function runs the game's code through this. After an exception it returns zero.
auto guarded(auto body) -> decltype(body()) {
  struct Call {
    Call() { ++pz_calls; }
    ~Call() { --pz_calls; }
  } call;
  heartbeat();
  try {
    return body();
  } catch (...) {
    failure = describe_exception();
    ++pz_failures;
    return decltype(body())();
  }
}

// No call is there to guard the game's global constants, which are worked out as this is loaded.
// The game's header comes before this file, so they are done by the time the handler is put back.
inline std::terminate_handler outer_handler;

__attribute__((constructor(102))) static void guard_the_loading() {
  outer_handler = std::set_terminate([] {
    const std::string fate = std::current_exception() ? describe_exception() : "ended";
    std::fprintf(stderr, "pocketzero: The game %s as its constants were set up.\n", fate.c_str());
    _exit(2);
  });
}

[[maybe_unused]] static const auto loading_handler = std::set_terminate(outer_handler);

// This thread's last failure, once. Null if it has none.
EXPORT const char* pz_take_failure() {
  if (failure.empty()) return nullptr;
  --pz_failures;
  thread_local std::string taken;
  taken = std::exchange(failure, "");
  return taken.c_str();
}

EXPORT bool pz_take_heartbeat() { return heartbeat_seen.exchange(false); }

}  // namespace pz::bound
