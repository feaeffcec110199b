"""Paper Soccer's pitch as a plain graph, to check the bitboards against."""

from collections import deque
from itertools import pairwise

STEPS = [(0, -1), (1, -1), (1, 0), (1, 1), (0, 1), (-1, 1), (-1, 0), (-1, -1)]
POINTS = [(x, y) for y in range(-1, 12) for x in (range(9) if 0 <= y <= 10 else (3, 4, 5))]
TOP = [(0, 0), (1, 0), (2, 0), (3, 0), (3, -1), (4, -1), (5, -1), (5, 0), (6, 0), (7, 0)]
HALF = TOP + [(8, y) for y in range(10)]
RING = [*HALF, *((8 - x, 10 - y) for x, y in HALF), HALF[0]]
OUTLINE = {frozenset(pair) for pair in pairwise(RING)}
OUTSIDE = {frozenset({(x, y), (u, v)}) for x, u in ((2, 3), (6, 5)) for y, v in ((0, -1), (10, 11))}
EDGES = [
    edge
    for x, y in POINTS
    for dx, dy in ((1, 0), (-1, 1), (0, 1), (1, 1))
    if (x + dx, y + dy) in POINTS
    if (edge := frozenset({(x, y), (x + dx, y + dy)})) not in OUTLINE | OUTSIDE
]
assert (len(POINTS), len(OUTLINE), len(EDGES)) == (105, 40, 316)


class Pitch:
    def __init__(self, turns, turned=False):
        self.ball, self.drawn = (4, 5), set()
        for digit in "".join(turns):
            dx, dy = STEPS[(int(digit) + 4 * turned) % 8]
            before, self.ball = self.ball, (self.ball[0] + dx, self.ball[1] + dy)
            self.drawn.add(frozenset({before, self.ball}))
        self.touched = set().union(*self.drawn, *OUTLINE)
        self._open = set(EDGES) - self.drawn

    def exits(self, point):
        around = ((point[0] + dx, point[1] + dy) for dx, dy in STEPS)
        return [other for other in around if frozenset({point, other}) in self._open]

    def distances(self):
        costs, queue = {self.ball: 0}, deque([self.ball])
        while queue:
            point = queue.popleft()
            cost = costs[point] + (point not in self.touched)
            for other in self.exits(point):
                if cost < costs.get(other, 99):
                    costs[other] = cost
                    queue.append(other)
        return {point: min(1 + costs.get(point, 99), 7) for point in POINTS} | {self.ball: 0}

    def can_score(self, row):
        seen, queue = {self.ball}, [self.ball]
        for point in queue:
            fresh = set(self.exits(point)) - seen
            seen |= fresh
            queue += [other for other in fresh if other in self.touched and 0 <= other[1] <= 10]
        return any(y == row for _, y in seen)
