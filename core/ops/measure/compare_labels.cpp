#include "core/ops/measure/compare_labels.h"

#include <map>
#include <unordered_set>

#include "core/ops/objects/labels.h"
#include "core/ops/objects/tally.h"
#include "core/ops/segment/declare.h"
#include "core/ops/segment/known_blocks.h"

namespace voxkiln {
namespace {

std::unordered_map<std::uint32_t, double> sizesOfObjects(const Sweep& sweep, const Field& labels) {
    std::unordered_map<std::uint32_t, double> sizes;
    forEachObject(sweep, labels, {}, [&](const TalliedObject& object) {
        sizes[object.label] = static_cast<double>(object.voxels);
    });
    return sizes;
}

Table scoresOfLabels(Sweep& sweep, double leastOverlap) {
    sweep.passes = 3;
    const Field found = labelsOf(sweep, sweep.inputs[0]);
    const Field truth = labelsOf(sweep, sweep.inputs[1]);
    std::map<std::pair<std::uint32_t, std::uint32_t>, double> shared;
    for (const Box3& piece : sweep.pieces(found.arrays + truth.arrays)) {
        countOverlaps(sweep.context, {found.load(piece), piece}, {truth.load(piece), piece}, 0,
                      [&](const NumberedPair& pair) {
                          shared[{pair.a, pair.b}] += pair.value;
                      });
        sweep.advanceBy(piece);
    }
    const auto foundSizes = sizesOfObjects(sweep, found);
    const auto trueSizes = sizesOfObjects(sweep, truth);
    // Only an object that is cut exactly in half can have two matches, of which the first counts.
    std::unordered_set<std::uint32_t> matchedFound;
    std::unordered_set<std::uint32_t> matchedTruth;
    double overlaps = 0;
    for (const auto& [pair, voxels] : shared) {
        const double overlap = voxels / (foundSizes.at(pair.first) + trueSizes.at(pair.second) - voxels);
        if (overlap >= leastOverlap && !matchedFound.contains(pair.first) &&
            matchedTruth.insert(pair.second).second) {
            matchedFound.insert(pair.first);
            overlaps += overlap;
        }
    }
    const auto share = [&](double count) {
        return count > 0 ? static_cast<double>(matchedFound.size()) / count : std::nan("");
    };
    const auto foundCount = static_cast<double>(foundSizes.size());
    const auto trueCount = static_cast<double>(trueSizes.size());
    return {{"f1", "precision", "recall", "matched", "found", "true", "mean_overlap"},
            {{share((foundCount + trueCount) / 2), share(foundCount), share(trueCount),
              std::ssize(matchedFound), std::ssize(foundSizes), std::ssize(trueSizes),
              matchedFound.empty() ? std::nan("") : overlaps / static_cast<double>(matchedFound.size())}}};
}

Task prepareCompareLabels(const Arguments& arguments) {
    requireSameGrid(arguments);
    const auto survey = [overlap = arguments.number("overlap"),
                         checkFound = expectContent(arguments, Content::Labels),
                         checkTruth = expectContent(arguments, Content::Labels, 1)](Sweep& sweep) {
        checkFound(sweep);
        checkTruth(sweep);
        return scoresOfLabels(sweep, overlap);
    };
    return {{arguments.input()}, Tabulated{Measurement{survey}}};
}

}  // namespace

Operation compareLabelsOperation() {
    return {
        .name = "compare_labels",
        .label = "Compare labels",
        .family = "Measure",
        .help =
            "Scores labelled objects against the true ones: how many were found, and how many of those found "
            "are real.",
        .footprint = Footprint::Measured,
        .result = ResultKind::Table,
        .parameters =
            {{.name = "truth",
              .label = "True labels",
              .help = "A file, or an earlier step's id.",
              .kind = ParameterKind::Input,
              .required = true,
              .isPaired = true},
             {.name = "overlap",
              .label = "Overlap",
              .help = "Two objects match if they share at least this part of the voxels that either has.",
              .defaultValue = "0.5",
              .limits = {0.5, 1},
              .slider = {0.5, 1}}},
        .prepare = prepareCompareLabels,
        .knownAnswer = {"truth=source",
                        known::numberedBlocks,
                        [](double, double, double column) {
                            return std::array{0.0, 0.0, 40.0 / 49, 1.0, 20.0 / 29, 20.0, 20.0, 29.0, 1.0}.at(
                                static_cast<std::size_t>(column));
                        },
                        1e-12,
                        {"expression formula=where(a>9,a,0)"}}};
}

}  // namespace voxkiln
