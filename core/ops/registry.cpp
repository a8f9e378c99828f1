#include "core/ops/registry.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/ops/align/align_channels.h"
#include "core/ops/align/drift.h"
#include "core/ops/align/register.h"
#include "core/ops/align/stitch.h"
#include "core/ops/arithmetic/convert.h"
#include "core/ops/arithmetic/custom.h"
#include "core/ops/arithmetic/expression.h"
#include "core/ops/arithmetic/normalize.h"
#include "core/ops/arithmetic/subtract.h"
#include "core/ops/classify/classify.h"
#include "core/ops/convolve/convolve.h"
#include "core/ops/convolve/separable.h"
#include "core/ops/convolve/varying.h"
#include "core/ops/denoise/outliers.h"
#include "core/ops/denoise/similar.h"
#include "core/ops/denoise/total_variation.h"
#include "core/ops/filter/derivatives.h"
#include "core/ops/filter/extremes.h"
#include "core/ops/filter/gaussian.h"
#include "core/ops/filter/mean.h"
#include "core/ops/filter/median.h"
#include "core/ops/filter/morphology.h"
#include "core/ops/filter/ranks.h"
#include "core/ops/filter/ridges.h"
#include "core/ops/filter/rolling_ball.h"
#include "core/ops/fourier/complex_part.h"
#include "core/ops/fourier/fft.h"
#include "core/ops/fourier/fftshift.h"
#include "core/ops/fourier/power_spectrum.h"
#include "core/ops/frames/channels.h"
#include "core/ops/frames/time_filters.h"
#include "core/ops/generate/noise.h"
#include "core/ops/generate/perlin.h"
#include "core/ops/markings/correct_objects.h"
#include "core/ops/markings/measure_regions.h"
#include "core/ops/measure/colocalize.h"
#include "core/ops/measure/compare_labels.h"
#include "core/ops/measure/histogram.h"
#include "core/ops/measure/integral.h"
#include "core/ops/measure/measure_objects.h"
#include "core/ops/measure/reductions.h"
#include "core/ops/measure/similarity.h"
#include "core/ops/measure/statistics.h"
#include "core/ops/noise/camera.h"
#include "core/ops/nuclei/nuclei.h"
#include "core/ops/restore/background.h"
#include "core/ops/restore/bleach.h"
#include "core/ops/restore/deskew.h"
#include "core/ops/restore/flat_field.h"
#include "core/ops/restore/psf_steps.h"
#include "core/ops/restore/richardson_lucy.h"
#include "core/ops/restore/wiener.h"
#include "core/ops/segment/distance.h"
#include "core/ops/segment/expand_labels.h"
#include "core/ops/segment/fill_holes.h"
#include "core/ops/segment/filter_objects.h"
#include "core/ops/segment/from_tables.h"
#include "core/ops/segment/label.h"
#include "core/ops/segment/maxima.h"
#include "core/ops/segment/object_probability.h"
#include "core/ops/segment/object_thresholds.h"
#include "core/ops/segment/outlines.h"
#include "core/ops/segment/skeleton.h"
#include "core/ops/segment/split.h"
#include "core/ops/segment/star_distances.h"
#include "core/ops/segment/threshold.h"
#include "core/ops/segment/watershed.h"
#include "core/ops/simulate/beam_propagation.h"
#include "core/ops/simulate/scattering.h"
#include "core/ops/spots/spots.h"
#include "core/ops/transform/affine.h"
#include "core/ops/transform/bin.h"
#include "core/ops/transform/crop.h"
#include "core/ops/transform/flip.h"
#include "core/ops/transform/geometric_transform.h"
#include "core/ops/transform/isotropic.h"
#include "core/ops/transform/map_coordinates.h"
#include "core/ops/transform/pad.h"
#include "core/ops/transform/project.h"
#include "core/ops/transform/resample.h"
#include "core/ops/transform/rotate.h"
#include "core/ops/transform/shift.h"
#include "core/ops/transform/transform_steps.h"
#include "core/ops/transform/transpose.h"
#include "core/ops/transform/zoom.h"

namespace voxkiln {
namespace {

// In menu order, one a line.
// clang-format off
constexpr std::array kBuiltIn{
    gaussianOperation,
    meanOperation,
    medianOperation,
    sliceMedianOperation,

    nonLocalMeansOperation,
    bilateralOperation,
    totalVariationOperation,
    removeOutliersOperation,

    richardsonLucyOperation,
    wienerOperation,
    deskewOperation,
    flatFieldOperation,
    bleachOperation,
    beadWidthsOperation,
    beadPsfOperation,
    psfOperation,

    differenceOfGaussiansOperation,
    gaussianLaplaceOperation,
    gradientMagnitudeOperation,
    unsharpMaskOperation,
    ridgesOperation,

    removeBackgroundOperation,
    topHatOperation,
    rollingBallOperation,
    minimumOperation,
    maximumOperation,
    openingOperation,
    closingOperation,
    percentileOperation,
    rankOperation,

    convolveOperation,
    convolveSeparableOperation,
    convolveLowRankOperation,
    convolveVaryingOperation,

    rankDownscaleOperation,

    zoomOperation,
    isotropicOperation,
    binOperation,
    cropOperation,
    padOperation,
    padToShapeOperation,
    flipOperation,
    transposeOperation,
    shiftOperation,
    rotateOperation,
    affineOperation,
    mapCoordinatesOperation,
    geometricTransformOperation,
    resampleOperation,
    makeTransformOperation,
    applyTransformOperation,
    projectOperation,

    driftOperation,
    alignChannelsOperation,
    registerOperation,
    stitchOperation,

    selectChannelsOperation,
    mergeChannelsOperation,
    timeGaussianOperation,
    timeMeanOperation,
    timeMedianOperation,

    subtractOperation,
    expressionOperation,
    normalizeOperation,
    convertOperation,
    integralOperation,
    customOperation,

    powerSpectrumOperation,
    fftOperation,
    fftShiftOperation,
    complexOperation,

    nucleiOperation,
    classifyOperation,
    thresholdOperation,
    hysteresisOperation,
    thresholdObjectsOperation,
    fillHolesOperation,
    labelOperation,
    splitOperation,
    filterObjectsOperation,
    correctObjectsOperation,
    selectObjectsOperation,
    paintObjectsOperation,
    drawPointsOperation,
    expandLabelsOperation,
    outlinesOperation,
    skeletonOperation,
    distanceOperation,
    maximaOperation,
    watershedOperation,
    starDistancesOperation,
    objectProbabilityOperation,

    measureObjectsOperation,
    measureRegionsOperation,
    spotsOperation,
    colocalizeOperation,
    compareLabelsOperation,
    statisticsOperation,
    cameraOperation,
    histogramOperation,
    reduceOperation,
    psnrOperation,
    ssimOperation,

    beamPropagationOperation,
    scatteringOperation,

    perlinOperation,
    gaussianNoiseOperation,
    poissonNoiseOperation,
};
// clang-format on

Parameter channelsParameter() {
    return {.name = "channels",
            .label = "Channels",
            .help = "The channels to work on, counted from 0; all if not given. The others pass through.",
            .kind = ParameterKind::Indices,
            .advanced = true};
}

Parameter alignParameter() {
    return {.name = "align",
            .label = "Pair voxels by",
            .help =
                "With place, the stacks must have one voxel size and lie in one place. With index, they need "
                "only be as large.",
            .kind = ParameterKind::Choice,
            .defaultValue = "place",
            .choices = {"place", "index"},
            .advanced = true};
}

}  // namespace

std::string footprintName(Footprint footprint) {
    return std::array{"local", "mapped", "measured first", "blocks", "whole"}.at(
        static_cast<std::size_t>(footprint));
}

ResultKind Operation::resultWith(const std::map<std::string, std::string>& settings) const {
    const auto table = settings.find("table");
    const std::string shown =
        find != nullptr && table != settings.end() ? lowercase(trim(table->second)) : "";
    return shown == "shifts" ? ResultKind::Transform : shown == "model" ? ResultKind::Model : result;
}

const Parameter* Operation::findParameter(std::string_view key) const {
    const auto found = std::ranges::find(parameters, key, &Parameter::name);
    return found == parameters.end() ? nullptr : &*found;
}

Registry Registry::builtIn() {
    Registry registry;
    for (const auto declare : kBuiltIn) {
        registry.add(declare());
    }
    return registry;
}

void Registry::add(Operation operation) {
    if (std::ranges::find(operations_, operation.name, &Operation::name) != operations_.end()) {
        throw UsageError("there is already an operation named " + quote(operation.name));
    }
    if (std::ranges::any_of(operation.parameters, &Parameter::isPaired)) {
        operation.parameters.push_back(alignParameter());
    }
    if (operation.result == ResultKind::Volume && operation.findParameter("dtype") == nullptr) {
        operation.parameters.push_back(dtypeParameter());
    }
    if (operation.findParameter("channels") == nullptr) {
        operation.parameters.push_back(channelsParameter());
    }
    operations_.push_back(std::move(operation));
}

const Operation& Registry::get(std::string_view name) const {
    const std::string wanted = lowercase(trim(name));
    std::vector<std::string> names;
    for (const Operation& operation : operations_) {
        if (operation.name == wanted) {
            return operation;
        }
        names.push_back(operation.name);
    }
    throw UsageError("unknown operation " + quote(name) + "; " + suggest(wanted, names));
}

}  // namespace voxkiln
