"""Our steps, as a user of each other library would write them."""

import importlib
import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

Call = Callable[[Any], Any]
Shape = tuple[int, ...]


@dataclass
class Step:
    name: str
    settings: dict[str, str]

    @staticmethod
    def parse(text: str) -> "Step":
        name, *pairs = text.split()
        return Step(name, dict(pair.split("=") for pair in pairs))

    def numbers(self, key: str) -> list[float]:
        return [float(part) for part in self.settings[key].split(",")]

    def number(self, key: str) -> float:
        return float(self.settings[key])

    def whole(self, key: str) -> int:
        return int(self.settings[key])

    def matrix(self) -> np.ndarray:
        return np.reshape([*self.numbers("matrix"), 0, 0, 0, 1], (4, 4))

    def psf(self, shape: Shape) -> np.ndarray:
        """As large as the stack, with its centre at N / 2."""
        z, y, x = (
            np.exp(-0.5 * ((np.arange(length) - length // 2) / sigma) ** 2).astype(np.float32)
            for length, sigma in zip(shape, self.numbers("sigma"), strict=True)
        )
        return (z / z.sum())[:, None, None] * (y / y.sum())[:, None] * (x / x.sum())


class Peer:
    """`on_device` and `from_host` give None for a step that the library lacks."""

    about = ""

    def upload(self, voxels: np.ndarray) -> Any:
        return voxels

    def download(self, array: Any) -> np.ndarray:
        return array

    def wait(self) -> None:
        pass

    def on_device(self, step: Step, shape: Shape) -> Call | None:
        raise NotImplementedError

    def from_host(self, step: Step, shape: Shape) -> Call | None:
        call = self.on_device(step, shape)
        return call and (lambda voxels: self.download(call(self.upload(voxels))))


class NdimagePeer(Peer):
    """CuPy has SciPy's functions and arguments."""

    xp: Any
    ndimage: Any
    fft: Any

    def on_device(self, step: Step, shape: Shape) -> Call | None:
        ndimage, mode = self.ndimage, step.settings.get("mode", "reflect")
        match step.name:
            case "mean":
                return partial(ndimage.uniform_filter, size=step.whole("size"), mode=mode)
            case "median":
                return partial(ndimage.median_filter, size=step.whole("size"), mode=mode)
            case "maximum":
                return partial(ndimage.maximum_filter, size=step.whole("size"), mode=mode)
            case "gaussian":
                return partial(
                    ndimage.gaussian_filter, sigma=step.number("sigma"), mode=mode, output=np.float32
                )
            case "zoom":
                return partial(
                    ndimage.zoom, zoom=step.number("factor"), order=1, mode="nearest", grid_mode=True
                )
            case "affine":
                # "constant" is quicker than "grid-constant", and differs only in the edge's own voxels.
                matrix = self.xp.asarray(step.matrix())
                return partial(ndimage.affine_transform, matrix=matrix, order=1, mode=mode)
            case "fft":
                return self.fft.fftn
            case "richardson_lucy":
                psf = self.xp.asarray(np.fft.ifftshift(step.psf(shape)))
                return partial(self.deconvolve, psf, step.whole("iterations"))
            case "label":
                return lambda mask: ndimage.label(mask)[0]
            case "distance":
                return ndimage.distance_transform_edt
            case "beam_propagation":
                return partial(
                    self.propagate, complex(step.number("index_scale"), step.number("absorption_scale"))
                )
        return None

    def deconvolve(self, psf: Any, iterations: int, observed: Any) -> Any:
        """By real transforms of the stack's own size, which is quicker than scikit-image's padded ones."""
        transfer = self.fft.rfftn(psf)
        adjoint = transfer.conj()

        def filtered(voxels: Any, spectrum: Any) -> Any:
            product = self.fft.rfftn(voxels)
            product *= spectrum
            return self.fft.irfftn(product, observed.shape)

        # The first step from a flat estimate needs only one filter.
        estimate = filtered(observed, adjoint)
        for _ in range(iterations - 1):
            estimate *= filtered(observed / filtered(estimate, transfer), adjoint)
        return estimate

    def propagate(self, scale: complex, medium: Any) -> Any:
        """The intensity of a plane wave of 0.5 um in each plane, on voxels of 0.5 um."""
        xp, k, spacing = self.xp, 2 * np.pi / 0.5, 0.5
        ky, kx = (2 * np.pi * xp.fft.fftfreq(length, spacing) for length in medium.shape[1:])
        transfer = xp.exp(1j * spacing * xp.sqrt(k * k - ky[:, None] ** 2 - kx**2 + 0j)).astype(np.complex64)
        field = xp.ones(medium.shape[1:], np.complex64)
        screen = np.complex64(1j * k * spacing * scale)
        intensity = xp.empty(medium.shape, np.float32)
        for plane in range(len(medium)):
            if plane > 0:
                field = self.fft.ifft2(self.fft.fft2(field) * transfer) * xp.exp(screen * medium[plane])
            intensity[plane] = xp.abs(field) ** 2
        return intensity


class SciPy(NdimagePeer):
    """With scikit-image for what SciPy lacks. Transforms use all cores; nothing else there can."""

    def __init__(self, device: dict) -> None:
        self.xp = np
        self.about = f"SciPy {importlib.import_module('scipy').__version__}"

    # Imported on use, because a script is timed with its imports.
    ndimage = property(lambda _: importlib.import_module("scipy.ndimage"))
    fft = property(lambda _: importlib.import_module("scipy.fft"))

    def on_device(self, step: Step, shape: Shape) -> Call | None:
        if step.name == "nlm":
            restoration = importlib.import_module("skimage.restoration")
            self.about += f", scikit-image {importlib.import_module('skimage').__version__}"
            return partial(
                restoration.denoise_nl_means,
                patch_size=2 * step.whole("patch_radius") + 1,
                patch_distance=step.whole("search_radius"),
                h=step.number("sigma"),
            )
        call = super().on_device(step, shape)
        if call is None or step.name not in ("fft", "richardson_lucy", "beam_propagation"):
            return call
        fft = self.fft

        def on_all_cores(voxels: np.ndarray) -> np.ndarray:
            with fft.set_workers(-1):
                return call(voxels)

        return on_all_cores


class CuPy(NdimagePeer):
    def __init__(self, device: dict) -> None:
        self.xp = importlib.import_module("cupy")
        self.ndimage = importlib.import_module("cupyx.scipy.ndimage")
        self.fft = self.xp.fft
        card = self.xp.cuda.runtime.getDeviceProperties(self.xp.cuda.Device().id)["name"].decode()
        self.about = f"CuPy {self.xp.__version__} on {card}"

    def upload(self, voxels: np.ndarray) -> Any:
        return self.xp.asarray(voxels)

    def download(self, array: Any) -> np.ndarray:
        return array.get()

    def wait(self) -> None:
        self.xp.cuda.Device().synchronize()

    def on_device(self, step: Step, shape: Shape) -> Call | None:
        call = super().on_device(step, shape)
        return partial(call, float64_distances=False) if call and step.name == "distance" else call


class Gputools(Peer):
    def __init__(self, device: dict) -> None:
        # It opens a device while it is imported.
        os.environ["gputools_id_platform"] = str(device["platform"])  # noqa: SIM112
        os.environ["gputools_id_device"] = str(device["index"])  # noqa: SIM112
        os.environ["gputools_use_gpu"] = str(int(device["kind"] == "GPU"))  # noqa: SIM112
        self.library = importlib.import_module("gputools")
        self.about = f"gputools {self.library.__version__} on {self.library.get_device().device.name}"

    def upload(self, voxels: np.ndarray) -> Any:
        return self.library.OCLArray.from_array(voxels)

    def wait(self) -> None:
        self.library.get_device().queue.finish()

    def on_device(self, step: Step, shape: Shape) -> Call | None:
        if step.name == "fft":
            return partial(self.library.fft, plan=self.library.fft_plan(shape), inplace=True)
        return self.from_host(step, shape) if step.name in ("mean", "median", "maximum", "gaussian") else None

    def from_host(self, step: Step, shape: Shape) -> Call | None:
        library = self.library
        match step.name:
            case "mean":
                return partial(library.uniform_filter, size=step.whole("size"))
            case "median":
                return partial(
                    importlib.import_module("gputools.convolve").median_filter, size=step.whole("size")
                )
            case "maximum":
                return partial(library.max_filter, size=step.whole("size"))
            case "gaussian":
                return partial(library.gaussian_filter, sigma=step.number("sigma"))
            case "zoom":
                return partial(library.scale, scale=(step.number("factor"),) * 3, interpolation="linear")
            case "affine":
                return partial(library.affine, mat=step.matrix())
            case "nlm":
                radii = {
                    "size_filter": step.whole("patch_radius"),
                    "size_search": step.whole("search_radius"),
                }
                return partial(library.denoise.nlm3, sigma=step.number("sigma"), **radii)
            case "bilateral":
                # Its exponents lack the factor 2.
                sigmas = [2**0.5 * step.number(key) for key in ("sigma_intensity", "sigma_space")]
                return lambda voxels: library.denoise.bilateral3(voxels, step.whole("radius"), *sigmas)
            case "fft":
                return partial(library.fft, plan=library.fft_plan(shape))
            case "richardson_lucy":
                return partial(library.deconv.deconv_rl, h=step.psf(shape), Niter=step.whole("iterations"))
        return None


class Clesperanto(Peer):
    LARGEST_MEDIAN = 9  # its window holds 1000 voxels

    def __init__(self, device: dict) -> None:
        self.library = importlib.import_module("pyclesperanto")
        chosen = self.library.select_device(device["name"])
        self.library.wait_for_kernel_to_finish(True)
        self.about = f"pyclesperanto {self.library.__version__} on {chosen.name}"

    def upload(self, voxels: np.ndarray) -> Any:
        return self.library.push(voxels)

    def download(self, array: Any) -> np.ndarray:
        return self.library.pull(array)

    def on_device(self, step: Step, shape: Shape) -> Call | None:
        library = self.library

        def per_axis(name: str, value: float) -> dict[str, float]:
            return {f"{name}_{axis}": value for axis in "zyx"}

        match step.name:
            case "mean":
                return partial(library.mean_filter, **per_axis("radius", step.whole("size") // 2))
            case "median" if step.whole("size") <= self.LARGEST_MEDIAN:
                return partial(library.median, **per_axis("radius", step.whole("size") // 2))
            case "maximum":
                return partial(library.maximum_filter, **per_axis("radius", step.whole("size") // 2))
            case "gaussian":
                return partial(library.gaussian_blur, **per_axis("sigma", step.number("sigma")))
            case "zoom":
                factors = per_axis("factor", step.number("factor"))
                return partial(library.scale, interpolate=True, resize=True, centered=False, **factors)
            case "affine":
                # From input to output, and with x first.
                order = [2, 1, 0, 3]
                matrix = np.linalg.inv(step.matrix())[order][:, order].ravel().tolist()
                return partial(library.affine_transform, transform_matrix=matrix, interpolate=True)
            case "richardson_lucy":
                deconvolve = importlib.import_module("pyclesperanto._fft").deconvolve
                psf = self.upload(step.psf(shape))
                return partial(deconvolve, psf=psf, iteration=step.whole("iterations"))
            case "label":
                return partial(library.connected_component_labeling, connectivity="sphere")
        return None


PEERS: dict[str, Callable[[dict], Peer]] = {
    "cupy": CuPy,
    "gputools": Gputools,
    "pyclesperanto": Clesperanto,
    "scipy": SciPy,
}
