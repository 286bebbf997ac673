"""Measure accuracy on people whom neither training nor the thresholds saw, and print Markdown tables."""

import argparse
from pathlib import Path

from benchmarks.accuracy import clips, detection, grouping, strangers
from benchmarks.support.data import add_data, use_networks
from partface.library_threads import serial_libraries

MEASUREMENTS = {"clips": clips.run, "detection": detection.run, "grouping": grouping.run, "strangers": strangers.run}


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.accuracy", description=__doc__)
    add_data(parser)
    parser.add_argument("name", choices=MEASUREMENTS)
    parser.add_argument("--scenery", type=Path, help="for detection: a folder of pictures without faces")
    args = parser.parse_args()
    use_networks(args.data)
    with serial_libraries():
        for cells in MEASUREMENTS[args.name](args):
            print("|", " | ".join(map(str, cells)), "|", flush=True)


if __name__ == "__main__":
    main()
