// Ultimate Tic-Tac-Toe as CodinGame plays it: with no line of boards, more boards win.
// The nine boards, and the nine cells of each, are numbered alike. A set of either is nine bits:
//
//   0 1 2
//   3 4 5
//   6 7 8
#pragma once

#include <array>
#include <map>

#include "pocketzero/game.hpp"

constexpr int all_nine = 0777;
constexpr int lines[] = {0007, 0070, 0700, 0111, 0222, 0444, 0421, 0124};

// For each set of marks: the cells, free or not, that would give it three in a row.
inline const auto completions = [] {
  std::array<uint16_t, 512> table{};
  for (unsigned marks = 0; marks < 512; ++marks)
    for (int line : lines)
      for (int cell = 0; cell < 9; ++cell)
        if ((line & ~marks & ~(1 << cell)) == 0) table[marks] |= 1 << cell;
  return table;
}();

inline bool has_line(int marks) { return completions[marks] & marks; }

// Plain tic-tac-toe, for the Wood league. Returns the mover's exact result and a best cell.
inline std::pair<int, int> solve_wood(int own, int other) {
  if (has_line(other)) return {-1, 0};
  std::pair best{(own | other) == all_nine ? 0 : -2, 0};
  for (int cell = 0; cell < 9 && best.first < 1; ++cell)
    if (~(own | other) >> cell & 1) {
      const int result = -solve_wood(other, own | 1 << cell).first;
      if (result > best.first) best = {result, cell};
    }
  return best;
}

struct Game {
  using Move = uint8_t;  // 16 times the board, plus the cell.
  using Moves = pz::MoveList<Move, 81>;
  static constexpr int anywhere = 9;
  static constexpr int symmetries = 16;

  uint16_t marks[2][9] = {};  // A closed board has none, since they no longer matter.
  uint16_t won[2] = {};
  uint16_t winnable[2] = {};  // The open boards that a seat could win with one move.
  uint16_t closed = 0;
  uint8_t target = anywhere;  // The board that the mover is sent to.
  uint8_t seat = 0;

  bool operator==(const Game&) const = default;
  uint64_t hash() const {
    uint64_t sum = 0;
    for (uint64_t word : std::bit_cast<std::array<uint64_t, 6>>(*this))
      sum = std::rotl(sum * 0xff51afd7ed558ccd, 29) + word;
    return sum;
  }

  int mover() const { return seat; }
  bool over() const { return closed == all_nine || has_line(won[!seat]); }
  int result() const {
    if (has_line(won[!seat])) return seat ? 1 : -1;
    return std::clamp(std::popcount(won[0]) - std::popcount(won[1]), -1, 1);
  }

  unsigned playable_boards() const { return target == anywhere ? all_nine & ~closed : 1 << target; }
  unsigned free_cells(int board) const { return all_nine & ~(marks[0][board] | marks[1][board]); }
  unsigned winning_cells(int side, int board) const {
    return completions[marks[side][board]] & free_cells(board);
  }
  // The boards in which one move would give a side its line of boards.
  unsigned deciding_boards(int side) const { return completions[won[side]] & winnable[side]; }

  Moves moves() const {
    Moves list;
    for (unsigned boards = playable_boards(); boards; boards &= boards - 1) {
      const int board = std::countr_zero(boards);
      for (unsigned cells = free_cells(board); cells; cells &= cells - 1)
        list.add(16 * board + std::countr_zero(cells));
    }
    return list;
  }

  // Win at once, or else never let the opponent do so.
  Moves candidates() const {
    if (!(deciding_boards(seat) & playable_boards()) && !deciding_boards(!seat)) return moves();
    Moves safe;
    const Moves legal = moves();
    for (Move move : legal) {
      const Game next = pz::after(*this, move);
      if (next.over() && pz::result_for(next, seat) > 0) {
        safe.count = 0;
        safe.add(move);
        break;
      }
      if (!(next.deciding_boards(!seat) & next.playable_boards())) safe.add(move);
    }
    if (!safe.count) safe.add(legal.items[0]);
    return safe;
  }

  void play(Move move) {
    const int board = move / 16, cell = move % 16, bit = 1 << board;
    if (completions[marks[seat][board]] >> cell & 1) won[seat] |= bit;
    marks[seat][board] |= 1 << cell;
    if (won[seat] & bit || !free_cells(board)) {
      closed |= bit;
      marks[0][board] = marks[1][board] = 0;
    }
    for (int side : {0, 1})
      winnable[side] = (winnable[side] & ~bit) | (winning_cells(side, board) ? bit : 0);
    target = closed >> cell & 1 ? anywhere : cell;
    seat = !seat;
  }

  std::string text(Move move) const {
    const int board = move / 16, cell = move % 16;
    return {char('0' + board / 3 * 3 + cell / 3), ' ', char('0' + board % 3 * 3 + cell % 3)};
  }

  static pz::Lines intro(int) { return {}; }

  pz::Lines prompt(const std::string& last) const {
    pz::Lines prompt{last.empty() ? "-1 -1" : last, std::to_string(moves().count)};
    for (Move move : moves()) prompt.push_back(text(move));
    normalise(prompt);
    return prompt;
  }

  static bool prompt_complete(const pz::Lines& prompt) {
    return prompt.size() > 1 && prompt.size() == 2 + std::stoul(prompt[1]);
  }

  // The referee shuffles its list of moves.
  static void normalise(pz::Lines& prompt) {
    if (prompt.size() > 2) std::sort(prompt.begin() + 2, prompt.end());
  }

  // The Wood league plays on one board, so no row or column there is above 2. After a first move
  // of "0 0" the large game looks the same for a turn, and gets Wood's only safe reply too.
  static std::string lower_league(const std::vector<pz::Lines>& prompts) {
    auto cell_of = [](const std::string& move) { return (move[0] - '0') * 3 + move[2] - '0'; };
    int theirs = 0, free = 0;
    for (const pz::Lines& prompt : prompts) {
      free = 0;
      for (size_t i = prompt[0] == "-1 -1" ? 2 : 0; i < prompt.size(); ++i) {
        if (i == 1) continue;
        if (prompt[i].size() != 3 || prompt[i].find_first_not_of("012 ") < 3) return "";
        (i ? free : theirs) |= 1 << cell_of(prompt[i]);
      }
    }
    const int cell = solve_wood(all_nine & ~(theirs | free), theirs).second;
    return Game().text(cell);
  }

#ifndef POCKETZERO_BOT
  // A message may follow the move, after a space.
  static std::string read_reply(const std::string& line) {
    return line.size() > 4 && line[3] == ' ' ? line.substr(0, 3) : line;
  }

  // A closed board is filled with its winner's capital letter, or with # if it is drawn.
  pz::Lines picture() const {
    pz::Lines rows(9);
    for (int board = 0; board < 9; ++board)
      for (int cell = 0; cell < 9; ++cell) {
        char letter = closed >> board & 1 ? '#' : '.';
        for (int side : {0, 1}) {
          if (marks[side][board] >> cell & 1) letter = "xo"[side];
          if (won[side] >> board & 1) letter = "XO"[side];
        }
        rows[board / 3 * 3 + cell / 3] += letter;
      }
    return rows;
  }
#endif

#ifndef POCKETZERO_BOT
  // The symmetry's bits mirror left and right, mirror top and bottom, transpose, and swap the
  // seats.
  Game image(int symmetry) const {
    static constexpr auto moved = [](int place, int turn) {
      const int row = turn & 2 ? 2 - place / 3 : place / 3;
      const int column = turn & 1 ? 2 - place % 3 : place % 3;
      return turn & 4 ? 3 * column + row : 3 * row + column;
    };
    static const auto sets = [] {
      std::array<std::array<uint16_t, 512>, 8> table{};
      for (int turn = 0; turn < 8; ++turn)
        for (int set = 0; set < 512; ++set)
          for (int place = 0; place < 9; ++place)
            table[turn][set] |= (set >> place & 1) << moved(place, turn);
      return table;
    }();
    const auto& turned = sets[symmetry % 8];
    const int swap = symmetry / 8;
    Game game;
    for (int side : {0, 1}) {
      for (int board = 0; board < 9; ++board)
        game.marks[side ^ swap][moved(board, symmetry)] = turned[marks[side][board]];
      game.won[side ^ swap] = turned[won[side]];
      game.winnable[side ^ swap] = turned[winnable[side]];
    }
    game.closed = turned[closed];
    game.target = target == anywhere ? anywhere : moved(target, symmetry);
    game.seat = seat ^ swap;
    return game;
  }
#endif
};

// What can still happen in one open board. It forgets marks that no line can use.
struct Outlook {
  static constexpr int cell_bits = 5, cell_kinds = 16, summaries = 25;

  // Each free cell has 1 + 4 * seat 0's use of it + seat 1's, and a taken one has 0. A use is 0 if
  // no line is left there, 1 to begin a line, 2 to threaten one and 3 to win the board.
  uint64_t cells : 45;
  // 5 * seat 0's best use + seat 1's, where 4 stands for several winning cells.
  uint64_t summary : 5;
  // Numbers the distinct outlooks, of which closed boards have the first three.
  uint64_t state : 14;

  static Outlook work_out(const int (&marks)[2]) {
    Outlook outlook{};
    int best[2] = {};
    for (int cell = 0; cell < 9; ++cell) {
      if ((marks[0] | marks[1]) >> cell & 1) continue;
      int uses[2] = {};
      for (int side : {0, 1}) {
        for (unsigned line : lines)
          if (line >> cell & 1 && !(line & marks[!side]))
            uses[side] = std::max(uses[side], std::min(3, 1 + std::popcount(line & marks[side])));
        best[side] = uses[side] == 3 && best[side] >= 3 ? 4 : std::max(best[side], uses[side]);
      }
      outlook.cells |= uint64_t(1 + 4 * uses[0] + uses[1]) << cell_bits * cell;
    }
    outlook.summary = 5 * best[0] + best[1];
    return outlook;
  }
};

struct Outlooks {
  uint16_t ternary[512] = {};
  Outlook all[19683];  // Of each open board, at its marks read in base 3.
  std::vector<Outlook> distinct{{0, 25, 0}, {0, 26, 1}, {0, 27, 2}};  // Drawn, or won by a seat.

  Outlooks() {
    for (int marks = 1; marks < 512; ++marks) ternary[marks] = 3 * ternary[marks / 2] + marks % 2;
    std::map<uint64_t, int> states;
    for (int first = 0; first < 512; ++first)
      for (int second = 0; second < 512; ++second) {
        if (first & second || has_line(first) || has_line(second) || first + second == all_nine)
          continue;
        Outlook& outlook = all[index(first, second)] = Outlook::work_out({first, second});
        const auto [entry, is_new] = states.emplace(+outlook.cells, distinct.size());
        outlook.state = entry->second;
        if (is_new) distinct.push_back(outlook);
      }
  }
  int index(int first, int second) const { return ternary[first] + 2 * ternary[second]; }
};
inline const Outlooks outlooks;

#ifndef POCKETZERO_BOT
// A cell's place is its move, and a board's is its middle cell.
inline std::string place(int board, int cell = 4) { return Game().text(16 * board + cell); }
#endif

// What each free cell is good for, how near each board is to being won, the lines of boards, and
// the mover's choice in the board that it is sent to.
struct Prospects {
  static constexpr int board_kinds = Outlook::summaries + 3, statuses = 7, choices = 36;
  static constexpr int line_kinds = statuses * statuses * statuses, turns = 20;
  // Where each kind of input begins. The cells come first.
  static constexpr int boards = 81 * Outlook::cell_kinds, board_lines = boards + 9 * board_kinds;
  static constexpr int targets = board_lines + 8 * line_kinds;
  static constexpr int options = targets + turns * Outlook::summaries;
  static constexpr int size = options + turns * choices, max_active = 81 + 9 + 8 + 2, heads = turns;

  static int head(const Game& game) { return 2 * game.target + game.seat; }

  // 0 for a drawn board, and 1 or 2 for one that a seat has won.
  static int winner(const Game& game, int board) {
    return (game.won[0] >> board & 1) + 2 * (game.won[1] >> board & 1);
  }

  static Outlook outlook(const Game& game, int board) {
    if (game.closed >> board & 1) return outlooks.distinct[winner(game, board)];
    return outlooks.all[outlooks.index(game.marks[0][board], game.marks[1][board])];
  }

  // An open board's status has a bit for each seat that could win it with one move.
  static int status(const Game& game, int board) {
    if (game.closed >> board & 1) return 4 + winner(game, board);
    return (game.winnable[0] >> board & 1) + 2 * (game.winnable[1] >> board & 1);
  }

  static void encode_cells(int board, uint64_t cells, auto add) {
    while (cells) {
      const int cell = std::countr_zero(cells) / Outlook::cell_bits;
      const int shift = cell * Outlook::cell_bits, kind = cells >> shift & 31;
      add((9 * board + cell) * Outlook::cell_kinds + kind - 1);
      cells ^= uint64_t(kind) << shift;
    }
  }

  static int line_input(const Game& game, int line) {
    int kind = 0;
    for (unsigned rest = lines[line]; rest; rest &= rest - 1)
      kind = statuses * kind + status(game, std::countr_zero(rest));
    return board_lines + line * line_kinds + kind;
  }

  // A calm move gives the opponent neither a free choice of board nor a board to win.
  static std::array<int, 2> turn_inputs(const Game& game) {
    const int seat = game.seat, turn = head(game);
    const unsigned calm = ~(game.closed | game.winnable[!seat]);
    const int threat = game.deciding_boards(seat) ? 1 : game.deciding_boards(!seat) ? 2 : 0;
    int summary, calm_moves, win = 0;
    if (game.target == Game::anywhere) {
      summary = 5 * std::min(4, std::popcount(game.winnable[seat])) +
                std::min(4, std::popcount(game.winnable[!seat]));
      calm_moves = std::popcount(calm & all_nine);
    } else {
      const unsigned wins = game.winning_cells(seat, game.target);
      summary = outlook(game, game.target).summary;
      calm_moves = std::popcount(calm & game.free_cells(game.target));
      win = wins & calm ? 2 : wins ? 1 : 0;
    }
    return {targets + turn * Outlook::summaries + summary,
            options + turn * choices + 12 * threat + 4 * win + std::min(3, calm_moves)};
  }

  static void encode(const Game& game, auto add) {
    for (int board = 0; board < 9; ++board) {
      const Outlook seen = outlook(game, board);
      encode_cells(board, seen.cells, add);
      add(boards + board * board_kinds + seen.summary);
    }
    encode_whole(game, add);
  }

  // The inputs that look beyond one board.
  static void encode_whole(const Game& game, auto add) {
    for (int line = 0; line < 8; ++line) add(line_input(game, line));
    for (int input : turn_inputs(game)) add(input);
  }

  struct Prepared {
    Game game;
    std::array<int, 2> turn;
  };
  static Prepared prepare(const Game& game) { return {game, turn_inputs(game)}; }

  static void update(const Prepared& before, Game::Move move, const Game& next, auto remove,
                     auto add) {
    const int board = move / 16;
    const Outlook from = outlook(before.game, board), to = outlook(next, board);
    // All five bits of each cell that has changed.
    constexpr uint64_t lowest = 0x10842108421, low_four = 15 * lowest;
    const uint64_t differ = from.cells ^ to.cells;
    const uint64_t changed = ((((differ & low_four) + low_four) | differ) >> 4 & lowest) * 31;
    encode_cells(board, from.cells & changed, remove);
    encode_cells(board, to.cells & changed, add);
    remove(boards + board * board_kinds + from.summary);
    add(boards + board * board_kinds + to.summary);
    update_whole(before, board, next, remove, add);
  }

  static void update_whole(const Prepared& before, int board, const Game& next, auto remove,
                           auto add) {
    if (status(before.game, board) != status(next, board))
      for (int line = 0; line < 8; ++line)
        if (lines[line] >> board & 1) {
          remove(line_input(before.game, line));
          add(line_input(next, line));
        }
    for (int input : before.turn) remove(input);
    for (int input : turn_inputs(next)) add(input);
  }

#ifndef POCKETZERO_BOT
  static pz::Meaning meaning(const Game& game, int input) {
    const char* uses[] = {"has no line", "can begin a line", "can threaten", "can win",
                          "can win in several cells"};
    auto both = [&](int first, int second) {
      return std::string("X ") + uses[first] + ", O " + uses[second];
    };
    const char* ends[] = {"drawn", "won by X", "won by O"};
    if (input < boards) {
      const int cell = input / Outlook::cell_kinds, x = input / 4 % 4, o = input % 4;
      const std::string mark = std::string(x == 3 ? "x" : "") + (o == 3 ? "o" : "");
      return {"a cell where " + both(x, o), {place(cell / 9, cell % 9)}, mark};
    }
    if (input < board_lines) {
      const int board = (input - boards) / board_kinds, kind = (input - boards) % board_kinds;
      if (kind < Outlook::summaries)
        return {"a board where " + both(kind / 5, kind % 5), {place(board)}};
      return {std::string("a board ") + ends[kind - Outlook::summaries], {place(board)}};
    }
    if (input < targets) {
      const char* open[] = {"open", "X can win", "O can win", "both can win"};
      pz::Meaning meaning{"a line of boards"};
      for (unsigned rest = lines[(input - board_lines) / line_kinds]; rest; rest &= rest - 1) {
        const int board = std::countr_zero(rest), kind = status(game, board);
        meaning.text += (meaning.places.empty() ? ": " : ", ");
        meaning.text += kind < 4 ? open[kind] : ends[kind - 4];
        meaning.places.push_back(place(board));
      }
      return meaning;
    }
    const bool is_free = game.target == Game::anywhere;
    const pz::Lines places = is_free ? pz::Lines() : pz::Lines{place(game.target)};
    if (input < options)
      return {is_free ? "a free choice of board" : "the board to play in", places};
    const char* wins[] = {"", ", and a win of the board", ", one of which wins the board"};
    const char* threats[] = {"", "; the mover threatens the game", "; the game is threatened"};
    const int kind = (input - options) % choices;
    return {std::to_string(kind % 4) + (kind % 4 == 3 ? " or more" : "") + " calm moves" +
                wins[kind / 4 % 3] + threats[kind / 12],
            places};
  }
#endif
};

// Prospects, with each board's cells and summary as the parts of one generated pattern. So a move
// changes one row for its board, and that row knows how the cells work together.
struct Patterns {
  static constexpr int tables = 9, states = 8745, cell_parts = 9 * Outlook::cell_kinds;
  static constexpr int parts = cell_parts + Prospects::board_kinds;
  static constexpr int shift = tables * states - Prospects::board_lines;  // Of the other inputs.
  static constexpr int size = Prospects::size + shift, max_active = 9 + 8 + 2;
  static constexpr int heads = Prospects::heads;

  static int head(const Game& game) { return Prospects::head(game); }

  static void parts_of(int state, auto add) {
    Prospects::encode_cells(0, outlooks.distinct[state].cells, add);
    add(cell_parts + outlooks.distinct[state].summary);
  }

  static int pattern(const Game& game, int board) {
    return board * states + Prospects::outlook(game, board).state;
  }

  static auto shifted(auto visit) {
    return [visit](int input) { visit(input + shift); };
  }

  static void encode(const Game& game, auto add) {
    for (int board = 0; board < 9; ++board) add(pattern(game, board));
    Prospects::encode_whole(game, shifted(add));
  }

  static Prospects::Prepared prepare(const Game& game) { return Prospects::prepare(game); }

  static void update(const Prospects::Prepared& before, Game::Move move, const Game& next,
                     auto remove, auto add) {
    remove(pattern(before.game, move / 16));
    add(pattern(next, move / 16));
    Prospects::update_whole(before, move / 16, next, shifted(remove), shifted(add));
  }

#ifndef POCKETZERO_BOT
  static pz::Meaning meaning(const Game& game, int input) {
    if (input >= tables * states) return Prospects::meaning(game, input - shift);
    const int summary = outlooks.distinct[input % states].summary;
    return Prospects::meaning(
        game, Prospects::boards + input / states * Prospects::board_kinds + summary);
  }
#endif
};
