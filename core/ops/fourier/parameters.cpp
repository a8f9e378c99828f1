#include "core/ops/fourier/parameters.h"

namespace voxkiln {

Parameter fftAxesParameter() {
    return {.name = "axes",
            .label = "Axes",
            .help = "The axes to work along. With yx, each plane is treated by itself.",
            .kind = ParameterKind::Choice,
            .defaultValue = "zyx",
            .choices = {"zyx", "yx", "zx", "zy", "z", "y", "x"}};
}

FftAxes fftAxesOf(const Arguments& arguments) {
    FftAxes axes{};
    for (const Axis axis : kAxes) {
        axes[axis] = arguments.text("axes").find(axisName(axis)) != std::string::npos;
    }
    return axes;
}

Parameter fftLibraryParameter() {
    return {.name = "library",
            .label = "FFT library",
            .help =
                "With auto, a CPU uses a built-in transform for most lengths. Otherwise it is VkFFT, or "
                "clFFT if that fails to plan.",
            .kind = ParameterKind::Choice,
            .defaultValue = "auto",
            .choices = {"auto", "vkfft", "clfft"},
            .advanced = true};
}

}  // namespace voxkiln
