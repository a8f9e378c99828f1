"""The movies, montages and captions of `voxkiln render`, as Pillow and FFmpeg read them."""

import numpy as np
import pytest
from PIL import Image, ImageSequence
from scipy import ndimage
from skimage.io import imread
from support import BAD_USAGE, from_pypi, noise, write_stack

PLAIN = ["--contrast", "0:255", "--no-scale-bar", "--no-clock"]


def travelling_blob(frames=35):
    t, _, z, y, x = np.indices((frames, 1, 2, 45, 64))
    return (250 / (1 + z) * np.exp(-((y - 20) ** 2 + (x - 10 - t) ** 2) / 60)).astype("uint8")


def test_a_gif_has_a_frame_for_each_time_point(voxkiln):
    movie = write_stack("in.tif", travelling_blob(7), (1, 1, 1))
    voxkiln("render", "in.tif", "out.gif", "--size", 64, "--fps", 3, *PLAIN)
    frames = [
        (np.array(each.convert("L")), each.info["duration"])
        for each in ImageSequence.Iterator(Image.open("out.gif"))
    ]
    np.testing.assert_array_equal([pixels for pixels, _ in frames], movie[:, 0].max(1))
    assert sum(duration for _, duration in frames) == 2330


def test_an_mp4_has_the_frames_colours_and_speed(voxkiln):
    blob = travelling_blob()
    movie = write_stack("in.tif", np.concatenate([blob, blob[::-1]], axis=1), (1, 1, 1))
    voxkiln("render", "in.tif", "out.mp4", "--size", 64, "--fps", 12.5, *PLAIN)
    frames = from_pypi(
        "import av\n"
        "with av.open('out.mp4') as file:\n"
        "    assert file.streams.video[0].average_rate == 12.5 and file.duration == 2_800_000\n"
        "    result = [frame.to_ndarray(format='rgb24') for frame in file.decode(video=0)]"
    )
    magenta, green = np.moveaxis(movie.max(2), 1, 0)
    # An odd side gets a black row.
    assert frames.shape == (35, 46, 64, 3)
    error = np.abs(frames[:, :45].astype(float) - np.stack([magenta, green, magenta], axis=-1))
    assert error.mean() < 2
    assert error.max() < 40


def test_a_movie_has_a_clock_and_a_true_scale_bar(voxkiln):
    write_stack("in.tif", np.zeros((3, 1, 1, 60, 80), "uint8"), (1, 0.5, 0.5), metadata={"TimeIncrement": 2})
    voxkiln("render", "in.tif", "out.gif", "--size", 800)
    frames = [np.array(each.convert("L")) for each in ImageSequence.Iterator(Image.open("out.gif"))]
    assert len({frame[:100, 600:].tobytes() for frame in frames}) == 3
    # The field is 40 um wide, and the bar 10.
    assert (frames[0][500:] == 255).sum(axis=1).max() == 200


def test_a_figure_prints_at_300_dpi_with_the_shorter_wavelength_in_green(voxkiln):
    write_stack("in.tif", np.uint8([255, 0]).reshape(1, 2, 1, 1, 1) * np.ones((2, 8, 8), "uint8"), (1, 1, 1))
    for emissions, colour in [((525, 632), (0, 255, 0)), ((632, 525), (255, 0, 255))]:
        optics = [f"--set=emission@{c}={each}nm" for c, each in enumerate(emissions)]
        voxkiln("render", "in.tif", "out.png", "--overwrite", *optics, *PLAIN)
        figure = Image.open("out.png")
        assert figure.info["dpi"] == pytest.approx((300, 300), abs=0.01)
        assert figure.getpixel((4, 4)) == colour


def test_a_montage_has_each_channel_and_then_all(voxkiln):
    magenta, green = write_stack("in.tif", noise((2, 3, 20, 30), "uint8"), (1, 1, 1))[0].max(1)
    voxkiln("render", "in.tif", "out.png", "--montage", "--no-names", *PLAIN)
    picture = imread("out.png")
    assert picture.shape == (20, 94, 3)
    for left, panel in [
        (32, [0 * green, green, 0 * green]),
        (0, [magenta, 0 * green, magenta]),
        (64, [magenta, green, magenta]),
    ]:
        np.testing.assert_array_equal(picture[:, left : left + 30], np.stack(panel, axis=-1))


def test_labels_are_drawn_in_colours_of_their_own_or_as_outlines(voxkiln):
    labels = np.zeros((1, 20, 30), "uint16")
    labels[0, 3:12, 2:11], labels[0, 5:17, 15:26] = 1, 900
    write_stack("in.tif", labels, (1, 1, 1))
    voxkiln("render", "in.tif", "filled.png", "--set", "content=labels")
    voxkiln("render", "in.tif", "outlines.png", "--set", "content=labels", "--outlines")
    inside = labels[0] > 0
    assert len(np.unique(imread("filled.png")[inside], axis=0)) == 2
    np.testing.assert_array_equal(imread("filled.png").any(-1), inside)
    np.testing.assert_array_equal(imread("outlines.png").any(-1), inside & ~ndimage.binary_erosion(inside))


@pytest.mark.parametrize(
    ("options", "words"), [(["--size", 5000], "4096"), (["--fps", 0], "frames a second")]
)
def test_a_movie_that_cannot_be_made_is_refused(voxkiln, options, words):
    write_stack("in.tif", travelling_blob(2), (1, 1, 1))
    voxkiln.fails(BAD_USAGE, "render", "in.tif", "out.mp4", *options, saying=words)
