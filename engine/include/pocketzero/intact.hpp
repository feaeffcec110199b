// Notices at a bot's start that an editor has changed its packed text.
#pragma once

#include <iostream>

#include "pocketzero/packing.hpp"

namespace pz {

// Returns the weights' text, or ends the bot if an editor has changed it.
inline const char16_t* intact(const char16_t* text, int length, uint32_t checksum) {
  int found = 0, foreign = 0;
  uint32_t sum = 0;
  for (; text[found]; ++found) {
    sum = sum * 31 + text[found];
    foreign += text[found] < first_low || text[found] > last_high;
  }
  if (found == length && sum == checksum) return text;
  std::cerr << "The weights are damaged: their checksum is wrong, they have " << found << " of "
            << length << " characters, and " << foreign << " are foreign. Paste the file again.\n";
  std::exit(1);
}

}  // namespace pz
