"""Prints the curves that TensorBoard reads in a folder, as JSON."""

import json
import sys

from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

events = EventAccumulator(sys.argv[1]).Reload()
curves = {tag: events.Scalars(tag) for tag in events.Tags()["scalars"]}
for tag, points in curves.items():
    curves[tag] = {
        "steps": [p.step for p in points],
        "values": [p.value for p in points],
    }
print(json.dumps(curves))
