"""Pairwise precision and recall of grouping the subjects of lfw/benchmark, alone and among strangers."""

from argparse import Namespace
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import groupby
from pathlib import Path

import partface
from partface.evaluation.photos import remoteness


def pairs(labels: Iterable) -> int:
    return sum(count * (count - 1) // 2 for count in Counter(labels).values())


def run(args: Namespace) -> Iterator[list]:
    yield ["Photos", "Method", "Faces", "Precision %", "Recall %"]
    for folders in (["benchmark"], ["benchmark", "strangers"]):
        for method in ("fused", "local"):
            rows = partface.group([args.data / "lfw" / folder for folder in folders], method, keep_faces=False)
            rows = [row for row in rows if row.box]
            # Bystanders are grouped too, but only each photo's subject has a label.
            subjects = [min(faces, key=remoteness) for _, faces in groupby(rows, lambda row: row.source)]
            grouped = [(Path(row.source).parent.name, row.name) for row in subjects if row.name]
            right, made = pairs(grouped), pairs(name for _, name in grouped)
            wanted = pairs(Path(row.source).parent.name for row in subjects)
            yield [
                " and ".join(folders),
                method,
                f"{len(rows):,}",
                f"{100 * right / made:.1f}",
                f"{100 * right / wanted:.1f}",
            ]
