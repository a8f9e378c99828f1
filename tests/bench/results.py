"""What was measured, as it is saved, and the ratios that follow from it. Times are in milliseconds."""

import json
import math
from dataclasses import asdict, dataclass, field
from pathlib import Path

US = "voxkiln"
# How many times as fast as the faster of CuPy and gputools: resident, and from the host.
GPU_TARGETS = {
    "mean7_u8": (12, 8),
    "median3_u8": (9, 8),
    "median3_u16": (15, 8),
    "median7_u16": (100, 25),
    "gaussian_s2_f32": (12, 8),
    "gaussian_s5_f32": (12, 8),
    "max15_u16": (15, 8),
    "zoom2_u8": (6, 8),
    "affine_f32": (1.7, 8),
    "nlm_p2_s5_f32": (None, 20),
    "bilateral_r3_f32": (None, 4),
    "fft_c64": (0.95, 8),
    "rl10_f32": (2, 4),
}
GPU_RIVALS = ("cupy", "gputools")


@dataclass
class Results:
    device: dict
    rows: list[dict]
    commands: list[str] = field(default_factory=list)
    about: dict[str, str] = field(default_factory=dict)
    job_shape: list[int] = field(default_factory=list)
    # By row and contestant: "resident", "host" and "file", or else "error" or "unusable". Ours count bytes.
    times: dict[str, dict[str, dict]] = field(default_factory=dict)

    @staticmethod
    def load(paths: list[Path]) -> "Results":
        first, *others = (Results(**json.loads(path.read_text())) for path in paths)
        for other in others:
            if (other.device, other.rows) != (first.device, first.rows):
                raise ValueError("the results are from different devices, drivers or shapes")
            first.commands += other.commands
            first.about |= other.about
            first.job_shape = other.job_shape or first.job_shape
            for row, contestants in other.times.items():
                first.add(row, contestants)
        return first

    def save(self, path: Path) -> None:
        path.write_text(json.dumps(asdict(self), indent=1))

    def add(self, row: str, contestants: dict[str, dict]) -> None:
        for name, times in contestants.items():
            self.times.setdefault(row, {}).setdefault(name, {}).update(times)

    @property
    def is_cpu(self) -> bool:
        return self.device["kind"] == "CPU"

    @property
    def rivals(self) -> tuple[str, ...]:
        return ("scipy",) if self.is_cpu else GPU_RIVALS

    def measured_rows(self, varied: bool) -> list[dict]:
        return [row for row in self.rows if row["name"] in self.times and bool(row["like"]) == varied]

    def entry(self, row: str, name: str) -> dict:
        return self.times.get(row, {}).get(name, {})

    def time(self, row: str, name: str, way: str) -> float | None:
        return self.entry(row, name).get(way)

    def ratio(self, row: str, way: str, peers: tuple[str, ...]) -> float | None:
        ours = self.time(row, US, way)
        theirs = [time for peer in peers if (time := self.time(row, peer, way))]
        return min(theirs) / ours if ours and theirs else None

    def has_tried(self, row: str, peers: tuple[str, ...]) -> bool:
        """Whether none of them is unknown, and so perhaps the faster. One that fails at this row is not."""
        return all(
            peer in self.times.get(row, {}) and "unusable" not in self.entry(row, peer) for peer in peers
        )

    def floor(self, row: str, way: str) -> float | None:
        """One read of the input and one write of the result; from the host, the bus if that is slower."""

        def moving(floor: str, floor_way: str, count: float) -> float:
            entry = self.entry(floor, US)
            return entry.get(floor_way, math.nan) / entry.get("bytes_in", math.nan) * count

        read, written = (self.entry(row, US).get(key, math.nan) for key in ("bytes_in", "bytes_out"))
        times = [moving("floor_copy", "resident", (read + written) / 2)]
        if way == "host":
            times += [moving("floor_upload", "host", read), moving("floor_download", "host", written)]
        return None if math.isnan(sum(times)) else max(times)

    def cost_of_a_voxel(self, row: dict, way: str) -> float | None:
        """Over that in the row which it varies."""
        base = next(other for other in self.rows if other["name"] == row["like"])
        own, usual = (self.time(each["name"], US, way) for each in (row, base))
        return own / usual * math.prod(base["shape"]) / math.prod(row["shape"]) if own and usual else None
