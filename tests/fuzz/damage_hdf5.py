"""Counts the damaged HDF5 files that crash or hang the reader, which happens inside the HDF5 library."""

import argparse
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1] / "oracle"))
import samples
from support import BINARY

KINDS = ["HDF5", "gzip HDF5", "Imaris"]
BATCH = 250


def limit():
    resource.setrlimit(resource.RLIMIT_CPU, (5, 5))
    resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))


def failures(seed, count):
    """The number of each mutation that ends the program, and how."""
    first = 1
    while first <= count:
        last = min(first + BATCH - 1, count)
        command = [BINARY.with_name("voxkiln-fuzz-replay"), "hdf5", seed, str(first), str(last)]
        options = {"env": {"TMPDIR": seed.parent}, "preexec_fn": limit, "errors": "replace"}
        result = subprocess.run(command, capture_output=True, check=False, **options)
        if result.returncode != 0:
            last = int(result.stdout.splitlines()[-1].split()[0])
            yield last, f"status {result.returncode} {result.stderr.strip()}"
        first = last + 1


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mutations", type=int, default=5000, help="of each of three files")
    count = parser.parse_args().mutations
    total = 0
    with tempfile.TemporaryDirectory() as folder:
        for kind in KINDS:
            for number, how in failures(samples.write(kind, Path(folder, kind))[0], count):
                print(f"{kind}, mutation {number}: {how}", flush=True)
                total += 1
    print(f"{total} of {count * len(KINDS)} ended the program")


if __name__ == "__main__":
    main()
