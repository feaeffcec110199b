"""The training loop.

    self-play -> shards -> learner -> new net
        ^                                |
        +------ gate: a match against the best

In a timed run all three go on at once: the workers play without a pause, the learner takes their
shards in short rounds and hands them each round's net, and the last net of each iteration is judged
while the next one is learned. pace.py says when.
"""

from pocketzero.pipeline.training.gate import Gate
from pocketzero.pipeline.training.learner_client import LearnerClient
from pocketzero.pipeline.training.pace import Pace


def loop(pace: Pace, learner: LearnerClient, gate: Gate) -> None:
    """Train until the run's time or its iterations are used."""
    for turn in pace.iterations():
        for training_round in pace.rounds(turn):  # Each brings self-play's newest shards.
            learner.learn(training_round)
        gate.finish()  # Commit the previous net's verdict, which chooses self-play's net.
        if learner.has_learned:
            gate.judge(learner.snapshot(), turn)
    gate.finish()
