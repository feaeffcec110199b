// The transposition table: it finds the node of a position that was reached before.
//
// Positions must never repeat within a game: where a board can, == compares the ply too. An edge
// that leads to a shared node learns what changed there on its own next visit.
#pragma once

#include <cstdint>
#include <vector>

namespace pz::tree {

// A key's highest bits are its slot. An entry has 32 others as a check, and then the node's cell.
inline constexpr int slot_bits = 17;
inline constexpr int slot_shift = 64 - slot_bits;
inline constexpr int check_shift = 13;
static_assert(check_shift + 32 <= slot_shift, "the check must not repeat the slot's bits");

class Table {
 public:
  explicit Table(bool is_used) : entries_(is_used << slot_bits) {}

  // A new epoch changes every key, so no old entry matches.
  void clear() { epoch_ += 0xbf58476d1ce4e5b9; }

  uint64_t key(uint64_t hash) const { return (hash + epoch_) * 0x9e3779b97f4a7c15; }

  void prefetch(uint64_t key) { __builtin_prefetch(&entries_[key >> slot_shift]); }

  // Returns the cell of a node that probably has this key, or 0.
  uint32_t find(uint64_t key) {
    const uint64_t entry = __atomic_load_n(&entries_[key >> slot_shift], __ATOMIC_ACQUIRE);
    return entry >> 32 == uint32_t(key >> check_shift) ? entry : 0;
  }

  void add(uint64_t key, uint32_t cell) {
    const uint64_t entry = key >> check_shift << 32 | cell;
    __atomic_store_n(&entries_[key >> slot_shift], entry, __ATOMIC_RELEASE);
  }

 private:
  std::vector<uint64_t> entries_;
  uint64_t epoch_ = 0;
};

}  // namespace pz::tree
