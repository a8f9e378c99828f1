"""Builds the fuzz targets with libFuzzer and the sanitizers, seeds them, and runs one after another.

Needs clang and its run-time libraries, and a Ninja build of the project. Only the parsers are compiled again;
the other libraries come from that build. A later run goes on with the inputs that are kept in build-fuzz.
"""

import argparse
import hashlib
import importlib.util
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import seeds

ROOT = Path(__file__).resolve().parents[2]
WORK = ROOT / "build-fuzz"
TARGETS = [
    *[
        "tiff",
        "czi",
        "nd2",
        "leica",
        "oib",
        "deltavision",
        "ics",
        "pic",
        "zarr",
        "zip",
        "array",
        "files",
        "folder",
    ],
    *["pipeline", "step", "project", "expression"],
]
# Each unit is compiled as one file, which saves parsing the same headers many times.
UNITS = {
    "base": [
        "core/base/text.cpp",
        "core/base/files.cpp",
        "tests/fuzz/targets.cpp",
        "tests/fuzz/libfuzzer.cpp",
    ],
    "common": [
        "core/store/bytes.cpp",
        "core/store/chunks.cpp",
        "core/store/codecs.cpp",
        "core/store/file_stamps.cpp",
        "core/formats/co*s.cpp",
        "core/formats/file_s*.cpp",
        "core/formats/json.cpp",
        "core/formats/records.cpp",
        "core/formats/signatures.cpp",
        "core/formats/stack_note.cpp",
        "core/formats/units.cpp",
    ],
    "tiff": ["core/formats/tiff/*.cpp"],
    "vendor": ["core/formats/czi/*.cpp", "core/formats/nd2/*.cpp"],
    "zarr": ["core/formats/zarr/*.cpp", "core/formats/acquisition/*.cpp"],
    "array": [f"core/formats/{name}/*.cpp" for name in ["array", "metaimage", "mrc", "nifti", "nrrd"]],
    "steps": [
        "core/pipeline/pipeline*.cpp",
        "core/pipeline/strict_json.cpp",
        "core/session/project.cpp",
        "core/ops/parameter.cpp",
        "core/ops/engine/formula.cpp",
    ],
}
NOT_PARSERS = re.compile(r"sink|rows|description|export|level|pyramid")
SANITIZE = "-fsanitize=fuzzer,address,undefined,float-cast-overflow -fno-sanitize-recover=all"
SEEDING_TESTS = ["mutations", "tiff*", "ome_sets", "czi", "nd2", "zarr_reading", "volume_*"]


def write_if_changed(path, text):
    if not path.exists() or path.read_text() != text:
        path.write_text(text)


def build(ordinary):
    subprocess.run(["ninja", "-C", ordinary, "voxkiln", "voxkiln-fuzz-replay"], check=True)
    shutil.copy(
        ordinary / "bin" / "voxkiln-helper", WORK
    )  # which parses NRRD, and must lie beside the fuzzer
    listing = ["ninja", "-C", ordinary, "-t", "commands", "voxkiln-fuzz-replay"]
    commands = subprocess.run(listing, capture_output=True, text=True, check=True).stdout.splitlines()
    compiling = next(line for line in commands if "voxkiln_formats.dir" in line and " -c " in line)
    includes = re.findall(r"(?<= )(?:-isystem \S+|-I\S+|-D\S+)", compiling)
    libraries = [
        word if word.startswith("-") else str(ordinary / word)
        for word in shlex.split(commands[-1])
        if re.search(r"^-l|^-Wl,-rpath|\.a$|\.so[.0-9]*$", word)
    ]
    flags = f"-std=c++20 -O1 -gline-tables-only -D_GLIBCXX_ASSERTIONS {SANITIZE} {' '.join(includes)}"
    rules = [
        f"rule compile\n command = clang++ {flags} -MD -MF $out.d -c $in -o $out\n depfile = $out.d",
        # The first definition wins, so the instrumented parsers replace those in the libraries.
        f"rule link\n command = clang++ {SANITIZE} -Wl,-z,muldefs $in {shlex.join(libraries)} -o $out",
    ]
    units = {
        name: patterns for name, patterns in UNITS.items() if name != "array" or "-DVOXKILN_ITK" in includes
    }
    for name, patterns in units.items():
        sources = sorted(path for pattern in patterns for path in ROOT.glob(pattern))
        lines = [f'#include "{path}"\n' for path in sources if not NOT_PARSERS.search(path.name)]
        write_if_changed(WORK / f"{name}.cpp", "".join(lines))
        rules.append(f"build {name}.o: compile {name}.cpp")
    objects = " ".join(f"{name}.o" for name in units)
    rules.append(f"build voxkiln-fuzz: link {objects} | {ordinary}/bin/voxkiln-fuzz-replay")
    write_if_changed(WORK / "build.ninja", "\n".join(rules) + "\n")
    subprocess.run(["ninja", "-C", WORK, "-j", str(os.cpu_count())], check=True)


def seed(ordinary):
    if importlib.util.find_spec("pytest") is None:
        sys.exit(f"the seeds come from tests/oracle, and {sys.executable} has no pytest")
    program = ordinary / "bin" / "voxkiln"
    # The tests of writing and of files past 4 GiB are slow, and leave nothing that is small enough.
    with tempfile.TemporaryDirectory() as folder:
        tests = [path for name in SEEDING_TESTS for path in ROOT.glob(f"tests/oracle/test_{name}.py")]
        pytest = [sys.executable, "-B", "-m", "pytest", "-q", f"--basetemp={folder}/tests"]
        selection = ["-k", "not writing and not 32_bit and not 4_gib and not no_cut"]
        environment = {**os.environ, "VOXKILN_BINARY": str(program)}
        subprocess.run([*pytest, *selection, *tests], env=environment, check=False)
        found = [*seeds.of_files(folder), *seeds.of_files(ROOT / "tests" / "fixtures")]
    for target, data in [*found, *seeds.of_operations(program)]:
        if len(data) <= seeds.LARGEST_SEED:
            (WORK / "corpus" / target).mkdir(parents=True, exist_ok=True)
            (WORK / "corpus" / target / hashlib.sha1(data).hexdigest()).write_bytes(data)


def run(target, seconds):
    """Whether it found nothing."""
    (WORK / "findings").mkdir(exist_ok=True)
    command = [
        WORK / "voxkiln-fuzz",
        WORK / "corpus" / target,
        f"-max_total_time={seconds}",
        f"-artifact_prefix={WORK}/findings/{target}-",
        "-timeout=120",
        "-malloc_limit_mb=1024",
        "-print_final_stats=1",
    ]
    log = WORK / f"{target}.log"
    before, start = os.times(), time.monotonic()
    with log.open("w") as output, tempfile.TemporaryDirectory() as scratch:
        environment = {**os.environ, "VOXKILN_FUZZ_TARGET": target, "TMPDIR": scratch}
        status = subprocess.run(
            command, env=environment, stderr=output, stdout=output, check=False
        ).returncode
    used = sum(os.times()[2:4]) - sum(before[2:4])
    runs = re.findall(r"number_of_executed_units: (\d+)", log.read_text(errors="replace")) or ["?"]
    print(
        f"{target}: {runs[-1]} inputs in {time.monotonic() - start:.0f} s, {used:.0f} s of CPU; "
        + (f"FOUND A FAULT, see {log}" if status else "nothing found"),
        flush=True,
    )
    return status == 0


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("targets", nargs="*", metavar="TARGET", help=f"by default {', '.join(TARGETS)}")
    parser.add_argument("--seconds", type=int, default=600, help="for each target; 0 only builds and seeds")
    parser.add_argument("--build", type=Path, default=ROOT / "build", help="the ordinary build")
    options = parser.parse_args()
    WORK.mkdir(exist_ok=True)
    build(options.build.resolve())
    if not (WORK / "corpus").exists():
        seed(options.build.resolve())
    targets = (options.targets or TARGETS) if options.seconds > 0 else []
    failed = [target for target in targets if not run(target, options.seconds)]
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
