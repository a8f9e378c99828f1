"""Times a peer in a process of its own, so that it shares no driver state, and may crash or hang."""

import faulthandler
import json
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator

from inputs import input_of
from peer_steps import PEERS, Peer, Step

MARK = "result: "  # the libraries print too
ROW_LIMIT_SECONDS = 120


def median_ms(work: Callable[[], object]) -> float:
    """After a call that compiles and plans: of five calls, or of those that start within a second."""
    work()
    seconds: list[float] = []
    while len(seconds) < 5 and sum(seconds) < 1:
        start = time.perf_counter()
        work()
        seconds.append(time.perf_counter() - start)
    return 1000 * statistics.median(seconds)


def time_row(peer: Peer, row: dict, is_on_host: bool) -> dict:
    step, shape, times = Step.parse(row["step"]), tuple(row["shape"]), {}
    from_host = peer.from_host(step, shape)
    if from_host is None:
        return times
    voxels = input_of(row)
    times["host"] = median_ms(lambda: from_host(voxels))
    if not is_on_host and (on_device := peer.on_device(step, shape)):
        array = peer.upload(voxels)
        times["resident"] = median_ms(lambda: (on_device(array), peer.wait()))
    return times


def serve(name: str, device: dict, rows: list[dict]) -> Iterator[dict]:
    faulthandler.dump_traceback_later(ROW_LIMIT_SECONDS, exit=True)
    try:
        peer = PEERS[name](device)
    except ModuleNotFoundError as error:
        yield {"unusable": "not installed", "about": f"{name}: {error}"}
        return
    except Exception as error:
        yield {"unusable": "failed", "about": f"{name} does not start: {error!r:.200}"}
        return
    for row in rows:
        faulthandler.dump_traceback_later(ROW_LIMIT_SECONDS, exit=True)
        try:
            times = time_row(peer, row, name == "scipy")
        except Exception as error:
            times = {"error": f"{error!r:.200}"}
        yield {"row": row["name"], "times": times, "about": peer.about}


def time_peer(name: str, device: dict, rows: list[dict]) -> tuple[str, dict[str, dict]]:
    """A line about the library, and by row its milliseconds, or "error", or "unusable"."""
    about, times = name, {}
    while left := [row for row in rows if row["name"] not in times]:
        request = json.dumps({"name": name, "device": device, "rows": left})
        ended = subprocess.run(
            [sys.executable, "-B", __file__], input=request, capture_output=True, text=True, errors="replace"
        )
        for line in ended.stdout.splitlines():
            if line.startswith(MARK):
                answer = json.loads(line.removeprefix(MARK))
                about = max(about, answer["about"], key=len)
                if "unusable" in answer:
                    return about, {row["name"]: {"unusable": answer["unusable"]} for row in rows}
                times[answer["row"]] = answer["times"]
        if fatal := next((row["name"] for row in left if row["name"] not in times), None):
            hung = "Timeout (" in ended.stderr
            cause = f"took over {ROW_LIMIT_SECONDS} s" if hung else f"ended with status {ended.returncode}"
            times[fatal] = {"error": cause}
    return about, times


if __name__ == "__main__":
    for served in serve(**json.load(sys.stdin)):
        print("\n" + MARK + json.dumps(served), flush=True)
