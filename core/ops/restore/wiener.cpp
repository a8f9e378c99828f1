#include "core/ops/restore/wiener.h"

#include <cmath>
#include <numbers>

#include "core/base/error.h"
#include "core/ops/declare.h"
#include "core/ops/engine/gaps.h"
#include "core/ops/engine/reduce.h"
#include "core/ops/restore/deconvolver.h"
#include "core/ops/restore/signal_spectrum.h"
#include "core/volume/finest_spacing.h"

namespace voxkiln {
namespace {

OverlappingBlocks wienerBlocks(const Index3& size, const Index3& psfSize, const WienerFilter& filter) {
    return {size, psfSize, {filter.border.mode}, filter.blocks};
}

Deconvolver::Inverse givenInverse(const WienerFilter& filter) {
    return {filter.weight, false, [regularizer = filter.regularizer](Axis axis, double frequency) {
                const double identity = axis == kZ ? 1 : 0;
                return regularizer == WienerFilter::Regularizer::Identity
                           ? identity
                           : 2 - 2 * std::cos(2 * std::numbers::pi * frequency);
            }};
}

/// Noise over the specimen's power, as Wiener's filter proper has it. At a frequency of 0 it is 0, so that
/// the stack keeps its light.
Deconvolver::Inverse measuredInverse(const Tile& tile, const Vector3& proportions) {
    // No PSF is exact, and what lies beyond the edge is unknown, so nothing gains more than 1 / (2
    // sqrt(this)).
    constexpr double kFloor = 3e-3;
    // Too high a weight costs far less than one too low.
    constexpr double kCaution = 1.5;
    const double weight = kCaution * tile.measuredValue(1);
    const double corner = std::pow(tile.measuredValue(2), 2);
    const double exponent = tile.measuredValue(3);
    const auto term = [=](Axis axis, double frequency) {
        return std::pow(frequency * proportions[axis], 2) + (axis == kZ ? corner : 0);
    };
    return {weight, false, term, exponent, weight * std::pow(corner, exponent), kFloor};
}

Measurement spectrumMeasurement(const PsfChoice& psf, const Vector3& proportions) {
    const auto measure = [=](Context& context, const Sample& sample, const Tile& tile) {
        const SignalSpectrum spectrum(sample, psf.make(context, tile), proportions);
        const auto [scale, corner, exponent] = spectrum.specimen();
        return Table{
            {"noise", "weight", "corner", "exponent"},
            {{std::sqrt(spectrum.noise()), scale > 0 ? spectrum.noise() / scale : 0.0, corner, exponent}}};
    };
    return {.how = Measurement::Sampled{measure}, .scope = Scope::Channel, .reportedColumns = 1};
}

DeviceArray wienerInBlocks(Context& context, const Patch& input, const OverlappingBlocks& blocks,
                           const Psf& psf, const Deconvolver::Inverse& inverse, double cval,
                           const Output& output, const Region& region = {{}, {}}) {
    const Deconvolver engine(context, blocks, psf);
    DeviceArray field = engine.newField();
    return engine.eachBlock(output, [&](const Box3& window) {
        const Box3 read = blocks.boxReadFor(window);
        const bool isWhole =
            region.holds(read) && (isInteger(input.array.dtype) || isAllFinite(context, input.array));
        engine.load(isWhole ? input : withGapsFilled(context, input, read, region), window,
                    {static_cast<float>(cval)}, field);
        engine.unblur(field, inverse);
        return field;
    });
}

Task prepareWiener(const Arguments& arguments) {
    const bool isGiven = arguments.has("weight");
    const Vector3 proportions = proportionsOf(arguments.input());
    if (!isGiven && arguments.isTyped("regularizer")) {
        arguments.tell("regularizer= has no effect without weight=.");
    }
    const WienerFilter filter{isGiven ? arguments.number("weight") : 0,
                              arguments.choice<WienerFilter::Regularizer>("regularizer"), borderOf(arguments),
                              blockWishesOf(arguments)};
    const PsfChoice psf = PsfChoice::of(arguments);
    const OverlappingBlocks blocks = wienerBlocks(arguments.input().shape.space, psf.size, filter);
    TiledTask task = deconvolutionTask(arguments, blocks, psf, [](const OverlappingBlocks&) { return 1; });
    task.run = [=, recorded = arguments.input().recorded](Context& context, const Tile& tile) {
        return wienerInBlocks(context, tile.inputs[0], blocks, *psf.forTile(context, tile),
                              isGiven ? givenInverse(filter) : measuredInverse(tile, proportions),
                              filter.border.cval, {tile.box, tile.dtype, tile.clipFlag},
                              {recorded, tile.frame});
    };
    if (!isGiven) {
        task.measurement = spectrumMeasurement(psf, proportions);
    }
    clearOutsideRecorded(task);
    return task;
}

}  // namespace

DeviceArray wiener(Context& context, const DeviceArray& input, const Psf& psf, const WienerFilter& filter,
                   const Output& output) {
    return wienerInBlocks(context, {input, input.box()}, wienerBlocks(input.size, psf.weights.size, filter),
                          psf, givenInverse(filter), filter.border.cval, output);
}

Operation wienerOperation() {
    return {.name = "wiener",
            .label = "Deconvolve (Wiener)",
            .family = "Restore",
            .help =
                "Undoes the microscope's blur in one pass. It is quicker than Richardson-Lucy, but rings "
                "and can give negative voxels.",
            .footprint = Footprint::Blocks,
            .parameters = withBlocks(withBorder(withPsf(
                {{.name = "weight",
                  .label = "Weight",
                  .help = "More is smoother; less is sharper and noisier. If it is not given, each frequency "
                          "is held back as far as the noise calls for.",
                  .limits = {1e-12, 1e6},
                  .slider = {0.0001, 0.2}},
                 {.name = "regularizer",
                  .label = "Regulariser",
                  .help = "What the weight holds back: curvature (laplacian), or all frequencies alike "
                          "(identity), which also dims the stack.",
                  .kind = ParameterKind::Choice,
                  .defaultValue = "laplacian",
                  .choices = {"laplacian", "identity"},
                  .advanced = true}}))),
            .prepare = prepareWiener,
            .knownAnswer = {"model=gaussian sigma=0,0,0.6 weight=1e-9 margin=0,0,15",
                            known::point,
                            known::point,
                            0.5,
                            {"gaussian sigma=0,0,0.6"}},
            .upgrade = [](std::map<std::string, std::string>& settings, int version) {
                keepEarlierOptics(settings, version);
                if (version == 1) {
                    settings.emplace("weight", "0.01");
                }
            }};
}

}  // namespace voxkiln
