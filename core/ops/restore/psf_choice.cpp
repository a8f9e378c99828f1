#include "core/ops/restore/psf_choice.h"

#include <algorithm>
#include <cmath>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/ops/declare.h"
#include "core/ops/filter/gaussian.h"

namespace voxkiln {
namespace {

/// Of the emitted wavelength, where that of the laser is not given.
constexpr double kExcitationShare = 0.94;

/// A single plane is deconvolved with the PSF's plane of focus.
Index3 largestPsfSize(const Arguments& arguments) {
    Index3 most{kLongestAxis, kLongestAxis, kLongestAxis};
    most = arguments.has("psf_size") ? arguments.sizes("psf_size") : most;
    for (const Axis axis : kAxes) {
        most[axis] = arguments.input().shape.space[axis] == 1 ? 1 : most[axis];
    }
    return most;
}

PsfChoice psfFromImage(const Arguments& arguments) {
    const VolumeInfo& image = arguments.input(1);
    if (product(image.shape.space) > kLargestPsf) {
        throw UsageError("a PSF of " + formatSize(image.shape.space) +
                         " voxels is too large; crop it to one bead, or average its beads with bead_psf");
    }
    Vector3 step{1, 1, 1};
    for (const Axis axis : kAxes) {
        const std::optional<double> own = image.spacing[axis];
        const std::optional<double> wanted = arguments.input().spacing[axis];
        if (image.shape.space[axis] > 1 && arguments.input().shape.space[axis] > 1 && !(own && wanted)) {
            arguments.tell(std::string("the voxel size of the ") + (own ? "stack" : "PSF") +
                           " is unknown, so the PSF is taken to have the same as the stack.");
        }
        // Files round their voxel sizes differently.
        if (own && wanted && std::abs(*wanted / *own - 1) > 1e-3) {
            step[axis] = *wanted / *own;
        }
    }
    PsfCleaning cleaning{.centresOnPeak = arguments.text("psf_center") == "peak"};
    if (arguments.has("psf_background")) {
        cleaning.background = arguments.number("psf_background");
        cleaning.keepsAllVoxels = cleaning.background == 0.0;
    }
    const Index3 size = resampledPsfSize(image.shape.space, step, largestPsfSize(arguments));
    const Box3 box = Box3::of(image.shape.space);
    return {size, box, [=](Context& context, const Tile& tile) {
                const Patch& patch = tile.inputs[1];
                return measuredPsf(FloatStack::of(context, patch.array, box.relativeTo(patch.box)), cleaning)
                    .resampled(step, size);
            }};
}

PsfChoice psfFromSigma(const Arguments& arguments) {
    const Vector3 sigma = arguments.lengths("sigma");
    std::array<std::vector<float>, 3> bells;
    Index3 full{};
    for (const Axis axis : kAxes) {
        bells[axis] = gaussianWeights(sigma[axis], 4);
        full[axis] = std::ssize(bells[axis]);
    }
    const Index3 size = resampledPsfSize(full, {1, 1, 1}, largestPsfSize(arguments));
    return {size, {}, [=](Context&, const Tile&) {
                FloatStack weights = FloatStack::zeros(size);
                forEachVoxelOf(Box3::of(size), [&](const Index3& index) {
                    weights[index] = 1;
                    for (const Axis axis : kAxes) {
                        weights[index] *= bells[axis][index[axis] - size[axis] / 2 + full[axis] / 2];
                    }
                });
                return Psf::normalised(std::move(weights), {size[kZ] / 2, size[kY] / 2, size[kX] / 2});
            }};
}

/// Few stacks meet Nyquist's limit, and they deconvolve well up to twice that.
void tellIfTooCoarse(const Arguments& arguments, const Microscope& optics) {
    const VolumeInfo& input = arguments.input();
    for (const Axis axis : {kZ, kX}) {
        const double fine = optics.nyquistSpacing()[axis];
        if (const double step = input.spacing[axis].value_or(0);
            input.shape.space[axis] > 1 && step > 2 * fine) {
            arguments.tell(std::string("the stack is sampled too coarsely for its optics: its ") +
                           (axis == kZ ? "z step" : "pixel size") + " is " + formatNumber(step, 3) +
                           " um, and Nyquist's limit is " + formatNumber(fine, 2) +
                           " um. Detail finer than the voxels cannot be restored.");
        }
    }
}

PsfChoice psfFromOptics(const Arguments& arguments) {
    if (!arguments.has("na")) {
        throw UsageError("it needs a PSF, and the file does not give the objective's NA", Remedy::SetOptics,
                         "choose a file (psf=), or give the NA (na=)");
    }
    const VolumeInfo& input = arguments.input();
    const Microscope optics = microscopeOf(arguments);
    Vector3 spacing{};
    for (const Axis axis : kAxes) {
        if (!input.spacing[axis] && input.shape.space[axis] > 1) {
            throw UsageError(
                "the voxel size along " + axisName(axis) + " is unknown, and a PSF from optics needs it",
                Remedy::SetVoxelSize);
        }
        spacing[axis] = input.spacing[axis].value_or(1);
    }
    tellIfTooCoarse(arguments, optics);
    Index3 size = arguments.has("psf_size") ? arguments.sizes("psf_size") : optics.psfSize(spacing);
    for (const Axis axis : kAxes) {
        // No voxel is farther from another.
        size[axis] = std::min(size[axis], 2 * input.shape.space[axis] - 1);
    }
    size = resampledPsfSize(size, {1, 1, 1}, size);
    return {size, {}, [=](Context&, const Tile&) { return optics.psf(spacing, size); }};
}

std::string textWithin(const std::optional<double>& value, double least, double most) {
    return value && *value >= least && *value <= most ? formatNumber(*value, 6) : "";
}

/// Such a PSF is the square of the laser's focus, as is that of a closed pinhole with light of one
/// wavelength.
bool isMultiphoton(const Optics& optics) {
    return optics.modality == Modality::Multiphoton;
}

std::string modelFromOptics(const Optics& optics) {
    return !optics.modality                          ? ""
           : optics.modality == Modality::Widefield  ? "widefield"
           : optics.modality == Modality::LightSheet ? "light_sheet"
                                                     : "confocal";
}

std::string pinholeFromOptics(const Optics& optics) {
    constexpr double kWideOpen = 10;
    return isMultiphoton(optics) ? "0"
           : optics.pinhole      ? formatNumber(std::min(*optics.pinhole, kWideOpen), 6)
                                 : "";
}

}  // namespace

std::vector<Parameter> microscopeParameters() {
    return {
        {.name = "model",
         .label = "Microscope",
         .help = "The kind of microscope that the PSF is computed for.",
         .kind = ParameterKind::Choice,
         .defaultValue = "widefield",
         .choices = {"widefield", "confocal", "light_sheet"},
         .fromOptics = modelFromOptics},
        {.name = "na",
         .label = "NA",
         .help = "The numerical aperture, which is written on the objective.",
         .limits = {0.02, 1.8},
         .slider = {0.2, 1.5},
         .fromOptics = [](const Optics& optics) { return textWithin(optics.na, 0.02, 1.8); }},
        {.name = "immersion_index",
         .label = "Immersion index",
         .help =
             "The refractive index in front of the objective: air 1, water 1.33, silicone 1.41, oil 1.515.",
         .defaultValue = "1.515",
         .limits = {1, 2},
         .slider = {1, 1.6},
         .fromOptics = [](const Optics& optics) { return textWithin(optics.immersionIndex, 1, 2); }},
        {.name = "wavelength",
         .label = "Emission (um)",
         .help = "The wavelength of the emitted light, in micrometres.",
         .defaultValue = "0.52",
         .limits = {0.2, 2},
         .slider = {0.4, 0.8},
         .fromOptics =
             [](const Optics& optics) {
                 return textWithin(isMultiphoton(optics) ? optics.excitation : optics.emission, 0.2, 2);
             }},
        {.name = "excitation",
         .label = "Excitation (um)",
         .help = "The wavelength of the laser, in micrometres; 0.94 of the emission if not given.",
         .limits = {0.2, 2},
         .slider = {0.35, 0.75},
         .onlyWith = "model=confocal",
         .fromOptics = [](const Optics& optics) { return textWithin(optics.excitation, 0.2, 2); }},
        {.name = "pinhole",
         .label = "Pinhole (AU)",
         .help = "Its diameter, in Airy units.",
         .defaultValue = "1",
         .limits = {0, 10},
         .slider = {0, 3},
         .onlyWith = "model=confocal",
         .fromOptics = pinholeFromOptics},
        {.name = "sheet_width",
         .label = "Sheet width (um)",
         .help = "The full width at half maximum of the light sheet, in micrometres.",
         .defaultValue = "2",
         .limits = {0.05, 1000},
         .slider = {0.5, 10},
         .onlyWith = "model=light_sheet"},
        {.name = "depth",
         .label = "Depth (um)",
         .help = "How far the specimen lies beyond the coverslip, in micrometres. It matters if the two "
                 "indices differ.",
         .defaultValue = "0",
         .limits = {0, 1000},
         .slider = {0, 50},
         .advanced = true},
        {.name = "sample_index",
         .label = "Sample index",
         .help = "The refractive index of the specimen.",
         .defaultValue = "1.33",
         .limits = {1, 2},
         .slider = {1.3, 1.6},
         .advanced = true},
        {.name = "vectorial",
         .label = "Vectorial",
         .help = "Allows for polarisation, which widens the PSF at a high NA. Without it, the model is "
                 "Gibson and Lanni's scalar one.",
         .kind = ParameterKind::Flag,
         .defaultValue = "true",
         .advanced = true}};
}

Microscope microscopeOf(const Arguments& arguments) {
    const double wavelength = arguments.number("wavelength");
    const Microscope optics{.kind = arguments.choice<Microscope::Kind>("model"),
                            .na = arguments.number("na"),
                            .wavelength = wavelength,
                            .immersionIndex = arguments.number("immersion_index"),
                            .sampleIndex = arguments.number("sample_index"),
                            .depth = arguments.number("depth"),
                            .excitation = arguments.has("excitation") ? arguments.number("excitation")
                                                                      : kExcitationShare * wavelength,
                            .pinhole = arguments.number("pinhole"),
                            .sheetWidth = arguments.number("sheet_width"),
                            .isVectorial = arguments.flag("vectorial")};
    optics.check();
    return optics;
}

void keepEarlierOptics(std::map<std::string, std::string>& settings, int version) {
    if (version > 1 || settings.contains("psf") ||
        (settings.contains("model") && settings["model"] == "gaussian")) {
        return;
    }
    settings.insert({{"model", "widefield"}, {"immersion_index", "1.515"}, {"wavelength", "0.52"}});
    if (std::ranges::none_of(settings, [](const auto& setting) { return setting.second == "confocal"; })) {
        return;
    }
    settings.emplace("pinhole", "1");
    if (!settings.contains("excitation")) {
        for (const auto& [key, text] : std::map(settings)) {
            if (const std::string_view name = "wavelength"; key.starts_with(name)) {
                settings.emplace(
                    "excitation" + key.substr(name.size()),
                    formatNumber(std::max(kExcitationShare * parseNumber(text).value_or(0), 0.2)));
            }
        }
    }
}

std::vector<Parameter> withPsf(const std::vector<Parameter>& own) {
    std::vector<Parameter> parameters{
        {.name = "psf",
         .label = "PSF",
         .help =
             "The image of a bead, as a file or a step's id. If it is not given, the PSF is computed from "
             "the optics.",
         .kind = ParameterKind::Input,
         .expectsFile = true}};
    for (Parameter& parameter : microscopeParameters()) {
        if (parameter.name == "model") {
            parameter.choices.emplace_back("gaussian");
        }
        parameter.onlyWith = parameter.onlyWith.empty() ? "psf=" : parameter.onlyWith;
        parameters.push_back(parameter);
    }
    parameters.push_back(sigmaParameter("The standard deviation of a Gaussian PSF."));
    parameters.back().onlyWith = "model=gaussian";
    parameters.insert(parameters.end(), own.begin(), own.end());
    parameters.insert(
        parameters.end(),
        {{.name = "psf_size",
          .label = "PSF size",
          .help = "How much around the PSF's centre is used. Less is quicker.",
          .kind = ParameterKind::Sizes,
          .limits = {1, 65535},
          .slider = {5, 128},
          .advanced = true},
         {.name = "psf_background",
          .label = "PSF background",
          .help = "What is subtracted from the bead's image; found from its rim if not given. With 0, every "
                  "voxel is kept.",
          .limits = {-1e38, 1e38},
          .slider = {0, 500},
          .advanced = true},
         {.name = "psf_center",
          .label = "PSF centre",
          .help = "The brightest voxel of the bead's image, or the one at half its size.",
          .kind = ParameterKind::Choice,
          .defaultValue = "peak",
          .choices = {"peak", "middle"},
          .advanced = true}});
    return parameters;
}

PsfChoice PsfChoice::of(const Arguments& arguments) {
    return arguments.has("psf")                    ? psfFromImage(arguments)
           : arguments.text("model") == "gaussian" ? psfFromSigma(arguments)
                                                   : psfFromOptics(arguments);
}

std::shared_ptr<const Psf> PsfChoice::forTile(Context& context, const Tile& tile) const {
    return tile.remembered([&] { return make(context, tile); });
}

}  // namespace voxkiln
