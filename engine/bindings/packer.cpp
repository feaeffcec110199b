// Packs a net's weights as text. See export/packing.py.
#include "pocketzero/sparse.hpp"
#include "writer.hpp"

// Returns the length of the text, of which it writes as much as there is room for.
extern "C" __attribute__((visibility("default"))) int64_t pz_pack(const int32_t* numbers,
                                                                  bool sparse, char16_t* text,
                                                                  int64_t room) {
  pz::Model model;
  pz::bound::Writer writer;
  auto next = [&](uint64_t context) { return model.number(writer, context, *numbers++); };
  if (sparse) {
    pz::read_groups(next);  // The inputs,
    pz::read_groups(next);  // and the labels.
  }
  pz::expand(next);
  return writer.write(text, room);
}
