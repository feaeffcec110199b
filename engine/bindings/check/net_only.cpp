// Follows the text of an exported net, and uses it as a user's search would. export/verify.py
// compares the values that it prints. Its input is that of verify() in bot.hpp.
#include <iostream>

struct Game {};  // The user's own names must not clash with the net's.

int main() {
  for (std::string setup, line; std::getline(std::cin, setup);) {
    pocketzero::Position position(*pocketzero::first_position(setup));
    while (std::getline(std::cin, line) && !line.empty()) {
      std::cout << int(position.value() * 16384) << '\n';
      position = position.after(*pocketzero::parse_move(position.game(), line));
    }
  }
}
