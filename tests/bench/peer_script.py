"""What a user would run in place of voxkiln: peer_script.py cupy|scipy IN OUT STEP...

Prints the milliseconds that the steps took, or nothing if the library lacks one.
"""

import os
import sys
import time

import tifffile
from peer_steps import PEERS, Step


def main(name: str, source: str, target: str, *steps: str) -> None:
    peer = PEERS[name]({})
    array = peer.upload(tifffile.imread(source))
    seconds = 0.0
    for step in steps:
        call = peer.on_device(Step.parse(step), array.shape)
        if call is None:
            return
        start = time.perf_counter()
        array = call(array)
        seconds += time.perf_counter() - start
    tifffile.imwrite(target, peer.download(array), bigtiff=True, photometric="minisblack")
    # voxkiln ends only once the disk has its result.
    with open(target, "rb+") as written:
        os.fsync(written.fileno())
    print(1000 * seconds)


if __name__ == "__main__":
    main(*sys.argv[1:])
