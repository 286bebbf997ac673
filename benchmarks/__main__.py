"""Time partface beside its peers, and print one Markdown table. Exits 1 if a target is missed."""

import argparse
import pkgutil
import sys
import tempfile
from importlib import import_module
from pathlib import Path

import partface.models  # noqa: F401  (turns off telemetry before a peer imports ONNX Runtime)
from benchmarks.support.bench import Bench
from benchmarks.support.data import add_data, use_networks
from benchmarks.support.table import HEADING, machine

HERE = Path(__file__).parent
NAMES = [each.name for each in pkgutil.iter_modules([str(HERE)]) if not each.ispkg and each.name != "__main__"]


def main() -> int:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    add_data(parser)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of {', '.join(NAMES)} (default: all)")
    parser.add_argument("--method", default="fused")
    parser.add_argument("--small", action="store_true", help="only check that they run: the figures mean nothing")
    args = parser.parse_intermixed_args()
    use_networks(args.data)
    if unknown := sorted(set(args.names) - set(NAMES)):
        parser.error(f"there is no benchmark {unknown[0]}; choose from {', '.join(NAMES)}")
    print(machine(), HEADING, sep="\n\n")
    missed = False
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(args.data, Path(scratch), args.method, args.small)
        for name in args.names or NAMES:
            for row in import_module(f"benchmarks.{name}").run(bench):
                print(row.markdown(), flush=True)
                missed |= not row.met
    return missed and not args.small


if __name__ == "__main__":
    sys.exit(main())
