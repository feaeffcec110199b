// A plain alpha-beta search on a net from `pocketzero export GAME --net-only -o net.hpp`.
// It plays the moves that it is given, and prints the best next move with its value.
#include "net.hpp"

using pocketzero::Position;

// Returns the position's value for `seat`. A seat may move twice in a row in some games.
float search(const Position& position, int seat, int depth, float alpha, float beta) {
  const auto& game = position.game();
  if (game.mover() != seat) return -search(position, !seat, depth, -beta, -alpha);
  if (depth == 0 || game.over()) return position.value();
  for (const auto& move : game.moves()) {
    alpha = std::max(alpha, search(position.after(move), seat, depth - 1, alpha, beta));
    if (alpha >= beta) break;
  }
  return alpha;
}

int main(int count, char** moves) {
  Position position;
  for (int i = 1; i < count; ++i)
    position = position.after(pocketzero::parse_move(position.game(), moves[i]).value());

  const auto& game = position.game();
  std::string best;
  float highest = -2;
  for (const auto& move : game.moves()) {
    const float value = search(position.after(move), game.mover(), 5, highest, 2);
    if (value > highest) {
      highest = value;
      best = game.text(move);
    }
  }
  std::cout << best << ' ' << highest << '\n';
}
