"""Which files a stack may make us open, and what happens when one changes while it is open."""

import os
import shutil
import subprocess
import time

import numpy as np
import pytest
import samples
from samples import NAMING_WRITERS, VOXELS, WRITERS
from support import BINARY, FAILED, HAS_ITK, assert_same, cut, noise

OTHER = noise(VOXELS.shape, seed=1)


class Refusal(Exception):
    pass


class Holder:
    """hold_open.cpp."""

    def __init__(self, process):
        self.process = process

    def ask(self, *words):
        print(*words, file=self.process.stdin, flush=True)
        answer = self.process.stdout.readline()
        assert answer, "the program has crashed"
        if answer.startswith("error"):
            raise Refusal(answer)
        return answer.strip()

    def open(self, path, command="open"):
        return self.ask(command, os.path.relpath(path))

    def read(self, stack, planes=None):
        answer = self.ask("read", stack, planes or len(VOXELS))
        return np.array(answer.split(), "uint8").view(VOXELS.dtype).reshape(-1, *VOXELS.shape[1:])


@pytest.fixture
def holder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    program = BINARY.with_name("voxkiln-hold-open")
    with subprocess.Popen([program], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        yield Holder(process)
    assert process.returncode == 0


def date(paths, nanoseconds):
    """The system dates files by a coarse clock, within whose tick a whole test may pass."""
    for path in paths:
        if path.exists():
            os.utime(path, ns=(nanoseconds, nanoseconds))


FAULTS = {
    "rewritten": lambda file, other: file.write_bytes(other.read_bytes()),
    "replaced": lambda file, other: other.replace(file),
    "shrunk": lambda file, _: cut(file, -4),
    "deleted": lambda file, _: file.unlink(),
}


@pytest.mark.parametrize("kind", WRITERS)
def test_a_file_that_changes_while_it_is_open(holder, tmp_path, kind):
    for name, fault in FAULTS.items():
        stack, file = samples.write(kind, tmp_path / name)
        _, other = samples.write(kind, tmp_path / f"other-{name}", OTHER)
        date(tmp_path.rglob("*"), 10**18)
        begun, unread = holder.open(stack), holder.open(stack)
        assert_same(holder.read(begun, planes=1), VOXELS[:1])
        fault(file, other)
        date([file, file.parent], time.time_ns())
        for opened in (begun, unread, begun):
            with pytest.raises(Refusal, match="since it was opened"):
                holder.read(opened)
        if name in ("rewritten", "replaced"):
            assert_same(holder.read(holder.open(stack))[-1], OTHER[-1])


def test_hdf5_that_is_rewritten_with_another_layout(holder, tmp_path):
    """The library shares what it has cached of a file between all who open it."""
    stack, _ = samples.write("gzip HDF5", tmp_path / "a")
    other, _ = samples.write("HDF5", tmp_path / "b", OTHER)
    assert_same(holder.read(holder.open(stack)), VOXELS)
    stack.write_bytes(other.read_bytes())
    assert_same(holder.read(holder.open(stack)), OTHER)


def test_what_leaves_the_voxels_alone_is_no_change(holder, tmp_path):
    for kind in ("planes", "Zarr"):
        stack, file = samples.write(kind, tmp_path / kind)
        opened = holder.open(stack)
        (stack / ".DS_Store").touch()
        file.chmod(0o444)
        os.link(file, tmp_path / f"backup-{kind}")
        assert_same(holder.read(opened), VOXELS)


@pytest.mark.parametrize("dated", ["*", "[0-9]*.*"], ids=["all", "chunks"])
def test_a_store_from_a_server_whose_clock_is_ahead(holder, tmp_path, dated):
    stack, _ = samples.write("Zarr", tmp_path / "a")
    date(tmp_path.rglob(dated), time.time_ns() + 10**14)
    assert_same(holder.read(holder.open(stack)), VOXELS)


def moved_into(folder, stack):
    folder.mkdir()
    for marker in stack.parent.glob(".zgroup"):
        marker.rename(folder / marker.name)
    return stack.rename(folder / stack.name)


@pytest.mark.parametrize("kind", NAMING_WRITERS)
@pytest.mark.parametrize("way", ["../", "{data}/", "link/"])
def test_files_outside_the_folder_need_the_users_consent(holder, tmp_path, kind, way):
    data = tmp_path / "data"
    stack = moved_into(data / "inner", samples.write(kind, data, prefix=way.format(data=data))[0])
    (data / "inner" / "link").symlink_to("..")
    with pytest.raises(Refusal, match="outside its folder"):
        holder.open(stack)
    assert_same(holder.read(holder.open(stack, "trust")), VOXELS)


@pytest.mark.parametrize("kind", sorted(NAMING_WRITERS.keys() - {"OME-Zarr"}))
def test_a_set_of_links_to_files_that_lie_together(holder, tmp_path, kind):
    stack, _ = samples.write(kind, tmp_path / "data")
    shutil.copytree(tmp_path / "data", tmp_path / "job", copy_function=os.symlink)
    assert_same(holder.read(holder.open(tmp_path / "job" / stack.name)), VOXELS)


def test_consent_on_the_command_line_covers_the_files_of_steps(voxkiln, tmp_path):
    stack = moved_into(tmp_path / "a" / "in", samples.write("HDF5 link", tmp_path / "a", prefix="../")[0])
    voxkiln.fails(FAILED, "info", stack, saying="--allow-outside-files")
    assert_same(voxkiln.result(stack, "--allow-outside-files")[0, 0], VOXELS)
    step = "subtract other=a/in/link.h5"
    voxkiln.fails(FAILED, "run", "a/a.h5", "out.tif", "--step", step, saying="--allow-outside-files")
    assert not voxkiln.result("a/a.h5", "--allow-outside-files", steps=[step]).any()


def test_a_pipe_is_not_waited_for(voxkiln, tmp_path):
    for kind in ["planes", *sorted(NAMING_WRITERS.keys() - {"OME-Zarr"})]:
        stack, file = samples.write(kind, tmp_path / kind)
        file.unlink()
        os.mkfifo(file)
        voxkiln.fails(FAILED, "info", stack, saying=file.name)


@pytest.mark.skipif(not HAS_ITK, reason="built without ITK")
@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("ElementDataFile = %s%s%n%d 0 4 1", "FIRST LAST STEP"),
        ("ElementDataFile = %999999d 0 4 1", "FIRST LAST STEP"),
        ("ElementDataFile = z%02d.raw 0 4 0", "FIRST LAST STEP"),
        ("ElementDataFile = z%02d.raw 0 5 1", "'z05.raw', which is missing"),
        ("ElementDataFile : ../z%02d.raw 0 4 1", "outside its folder"),
    ],
)
def test_data_files_that_cannot_be_followed(voxkiln, tmp_path, line, words):
    stack, _ = samples.write("MetaImage planes", tmp_path / "a")
    stack.write_text(samples.metaimage_header(VOXELS.shape, line))
    voxkiln.fails(FAILED, "info", stack, saying=words)


@pytest.mark.skipif(not HAS_ITK, reason="built without ITK")
def test_a_second_data_file_line_leads_nowhere(voxkiln, tmp_path):
    stack, _ = samples.write("MetaImage planes", tmp_path / "a")
    for plane in stack.parent.glob("z*.raw"):
        (stack.parent.parent / plane.name).write_bytes(bytes(plane.stat().st_size))
    lines = "elementdatafile = z%02d.raw 0 4 1\nElementDataFile = ../z%02d.raw 0 4 1"
    stack.write_text(samples.metaimage_header(VOXELS.shape, lines))
    assert_same(voxkiln.result(stack)[0, 0], VOXELS)
