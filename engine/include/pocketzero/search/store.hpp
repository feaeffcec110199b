// The memory that holds the tree. Nodes are appended in cells, and pruned when it fills.
#pragma once

#include <algorithm>
#include <cstring>

#include "pocketzero/search/node.hpp"

namespace pz::tree {

inline constexpr int kept_share = 8;  // Pruning keeps one cell in so many, at most.
inline constexpr int bytes_pruned_a_second = 150'000'000;  // Far fewer than a machine can copy.

// A thread's view of the memory.
struct Claim {
  size_t used, end;  // Its piece, where threads share the memory.
  bool full;         // No more nodes fit.
};

template <class Node>
class Store {
 public:
  struct alignas(vector_bytes) Cell {
    char bytes[vector_bytes];
  };

  static constexpr size_t cells_for(int edges) {
    const size_t tail = Node::padded(edges) * sizeof(Score) + edges * sizeof(typename Node::Link);
    return (sizeof(Node) + tail - 1) / sizeof(Cell) + 1;
  }
  static constexpr size_t largest = cells_for(Node::most_edges);
  static constexpr size_t piece = 4 * largest + 2048;  // The cells that a thread claims at once.

  const size_t capacity;
  size_t used = 1;  // Cell 0 stands for no node.

  // Beyond the capacity lies the room that pruning copies into.
  Store(int megabytes, int threads)
      : capacity((size_t(megabytes) << 20) / sizeof(Cell) + 4 * piece * threads),
        cells_(new Cell[capacity + capacity / kept_share]) {}
  Store(const Store&) = delete;
  ~Store() { delete[] cells_; }

  Cell* cell(size_t index) { return cells_ + index; }
  Node& at(size_t index) { return *reinterpret_cast<Node*>(cells_ + index); }

  // Visits the nodes in the order of their expansion, which needs a tree of one thread.
  void each_node(auto visit) {
    for (size_t index = 1; index < used; index += cells_for(at(index).count)) visit(at(index));
  }

  // Frees most of the memory. What lies above the root goes, and so do the least visited nodes
  // below it, which become leaves again but keep their values. It keeps no more than it can copy in
  // a fraction of the seconds that are left.
  void prune(typename Node::Link& root, double seconds) {
    const double affordable = seconds * bytes_pruned_a_second / sizeof(Cell);
    const size_t room = std::clamp<double>(affordable, 2 * largest, capacity / kept_share);
    const size_t least_visits = at(root.node).visits * (4 * cells_for(at(root.node).count)) / room;
    used = 1;
    auto keep = [&](auto& edge) {
      Node& node = at(edge.node);
      if (!node.count) {  // It has moved already, by way of another parent.
        edge.node = node.visits;
        return;
      }
      const size_t size = cells_for(node.count);
      const bool fits = used == 1 || (node.visits >= least_visits && used + size <= room);
      edge.node = fits ? used : 0;
      if (!fits) return;
      std::memcpy(cell(capacity + used), &node, size * sizeof(Cell));
      node.count = 0;  // With the next line, this leaves its new address behind.
      node.visits = used;
      used += size;
    };
    keep(root);
    for (size_t index = 1; index < used; index += cells_for(at(capacity + index).count))
      for (auto& edge : at(capacity + index))
        if (edge.node) keep(edge);
    std::memcpy(cells_, cell(capacity), used * sizeof(Cell));
  }

 private:
  Cell* cells_;
};

}  // namespace pz::tree
