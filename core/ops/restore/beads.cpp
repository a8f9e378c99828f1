#include "core/ops/restore/beads.h"

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <map>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/device/kernel_runner.h"
#include "core/ops/arithmetic/convert.h"
#include "core/ops/engine/distribution.h"
#include "core/ops/engine/grids.h"
#include "core/ops/filter/gaussian.h"
#include "core/ops/transform/warp_task.h"

namespace voxkiln {
namespace {

constexpr std::size_t kMostBeads = 10000;

/// Peaks are looked for after this, so that a hot pixel does not outshine the beads.
SeparableFilter beadSmoothing() {
    return gaussianFilter({1, 1, 1}, 2, {});
}

Box3 grownWithin(const Box3& box, std::int64_t margin, const Box3& bounds) {
    return intersection(box.grown({margin, margin, margin}, {margin, margin, margin}), bounds);
}

Vector3 relativePlace(const Vector3& place, const Index3& corner) {
    return translation(toVector(corner)).inverse().apply(place);
}

bool areWithin(const Vector3& a, const Vector3& b, const Vector3& reach) {
    return std::ranges::all_of(kAxes, [&](Axis axis) { return std::abs(a[axis] - b[axis]) <= reach[axis]; });
}

/// How far from its centre a bead is still bright.
Vector3 reachOfBead(const Bead& bead, const Index3& window) {
    Vector3 reach{};
    for (const Axis axis : kAxes) {
        reach[axis] = std::isnan(bead.width[axis]) ? static_cast<double>(window[axis]) / 2
                                                   : std::max(bead.width[axis], 1.0);
    }
    return reach;
}

}  // namespace

std::string Bead::statusName() const {
    return std::array{"good", "at the edge", "crowded", "saturated", "odd size"}.at(
        static_cast<std::size_t>(status));
}

BeadField::BeadField(Context& context, const DeviceArray& stack, const BeadSearch& search)
    : context_(context),
      box_(stack.box()),
      dtype_(stack.dtype),
      load_([&context, stack](const Box3& box) { return convert(context, stack, {box}); }),
      search_(search) {
    find(scanOf(stack), {box_}, [](const Box3&) {});
}

BeadField::BeadField(const Sweep& sweep, const Box3& box, const BeadSearch& search)
    : context_(sweep.context),
      box_(box),
      dtype_(sweep.inputs[0].dtype()),
      load_([&sweep](const Box3& part) { return sweep.inputs[0].load(sweep.context, part); }),
      search_(search) {
    Sweep whole = sweep;
    whole.box = box;
    const auto needs = [&](const Box3& piece) {
        const Box3 read = grownWithin(piece, 3, box);
        const std::uint64_t voxels = std::max(read.voxels(), product(search.window) * 3);
        Scratch sizes = beadSmoothing().scratch(dtype_, read.size(), read.size());
        sizes.insert(sizes.end(), {voxels * byteSize(dtype_), voxels * sizeof(float)});
        return sizes;
    };
    find(whole.scan(whole.inputs.front()), whole.pieces(box, needs),
         [&](const Box3& piece) { whole.advanceBy(piece); });
}

void BeadField::find(const Scan& scan, const std::vector<Box3>& pieces,
                     const std::function<void(const Box3&)>& done) {
    const std::vector<double> levels = percentiles(context_, dtype_, scan, {50, 90});
    background_ = levels[0];
    // That is about 2.5 deviations of the noise, and nine or more once it is smoothed.
    const double noise = 2 * (levels[1] - levels[0]);
    std::vector<Peak> peaks;
    double least = noise;
    for (const Box3& piece : pieces) {
        addPeaks(piece, least, peaks);
        if (!peaks.empty()) {
            least = std::max(noise, search_.threshold * std::ranges::max(peaks, {}, &Peak::height).height);
            std::erase_if(peaks, [&](const Peak& peak) { return peak.height < least; });
        }
        done(piece);
    }
    if (peaks.size() > kMostBeads) {
        throw UsageError("there are " + std::to_string(peaks.size()) + " peaks, and the most is " +
                         std::to_string(kMostBeads) + "; raise threshold=, or crop the stack");
    }
    std::ranges::sort(peaks, {}, [](const Peak& peak) { return std::pair(-peak.height, peak.index); });
    for (const Peak& peak : peaks) {
        context_.kernels().throwIfCancelled();
        // Noise gives a bead several peaks.
        if (std::ranges::none_of(beads_, [&](const Bead& bead) {
                return areWithin(bead.centre, toVector(peak.index), reachOfBead(bead, search_.window));
            })) {
            beads_.push_back(measure(peak));
        }
    }
    std::ranges::stable_sort(beads_, {}, [](const Bead& bead) { return rounded(bead.centre); });
    judge();
}

void BeadField::addPeaks(const Box3& piece, double least, std::vector<Peak>& peaks) const {
    const Box3 compared = grownWithin(piece, 1, box_);
    const Box3 read = grownWithin(piece, 3, box_);
    const DeviceArray onDevice =
        applySeparable(context_, load_(read), beadSmoothing(), {compared.relativeTo(read)});
    const FloatStack smooth = FloatStack::of(context_, onDevice, onDevice.box());
    // The smoothing of an even background is rounded.
    const double lowest = background_ + 1e-5 * std::abs(background_);
    forEachVoxelOf(piece.relativeTo(compared), [&](const Index3& index) {
        const float value = smooth[index];
        if (!(value > lowest && value - background_ >= least && std::isfinite(value))) {
            return;
        }
        bool isPeak = true;
        forEachVoxelOf(boxAround(index, {1, 1, 1}, smooth.size), [&](const Index3& other) {
            isPeak = isPeak && !(other < index ? smooth[other] >= value : smooth[other] > value);
        });
        if (isPeak) {
            peaks.push_back({placedIn(Box3::at(index, {1, 1, 1}), compared).begin(), value - background_});
        }
    });
}

BeadField::Cutout BeadField::cutOut(const Index3& index) const {
    const Index3& window = search_.window;
    // With room for the splines.
    const Index3 reach{window[kZ] / 2 + 2, window[kY] / 2 + 2, window[kX] / 2 + 2};
    const Box3 box = intersection(Box3::at(index, {1, 1, 1}).grown(reach, reach), box_);
    Cutout cutout{FloatStack::of(context_, load_(box), Box3::of(box.size())), box.begin()};
    for (float& value : cutout.voxels.values) {
        value = std::isfinite(value) ? static_cast<float>(value - background_) : 0;
    }
    return cutout;
}

Bead BeadField::measure(const Peak& peak) const {
    const Cutout cutout = cutOut(peak.index);
    const FloatStack& voxels = cutout.voxels;
    Bead bead{relativePlace(toVector(peak.index), cutout.corner)};
    const auto findWidths = [&] {
        bead.height = voxels.sample(bead.centre);
        for (const Axis axis : kAxes) {
            bead.width[axis] = voxels.widthAtHalfMaximum(bead.centre, axis);
        }
    };
    findWidths();
    const Box3 core =
        boxAround(rounded(bead.centre), rounded(reachOfBead(bead, search_.window)), voxels.size);
    bead.centre = voxels.centroidAbove(bead.height / 3, core).value_or(bead.centre);
    findWidths();
    forEachVoxelOf(core, [&](const Index3& index) {
        if (voxels[index] >=
            static_cast<float>(std::min({search_.saturation, highestValue(dtype_), double{FLT_MAX}}) -
                               background_)) {
            bead.status = Bead::Status::Saturated;
        }
    });
    bead.centre = translation(toVector(cutout.corner)).apply(bead.centre);
    return bead;
}

void BeadField::judge() {
    const Vector3 last = toVector(box_.size());
    const Index3& window = search_.window;
    const Vector3 reach = toVector({window[kZ] / 2, window[kY] / 2, window[kX] / 2});
    std::array<std::vector<float>, 3> widths;
    for (Bead& bead : beads_) {
        const Vector3 place = relativePlace(bead.centre, box_.begin());
        if (std::ranges::any_of(kAxes, [&](Axis axis) {
                const double room = std::min(place[axis], last[axis] - 1 - place[axis]);
                return last[axis] > 1 && !(bead.width[axis] <= room);
            })) {
            bead.status = Bead::Status::AtEdge;
        } else if (std::ranges::any_of(beads_, [&](const Bead& other) {
                       return &other != &bead && areWithin(other.centre, bead.centre, reach);
                   })) {
            bead.status = Bead::Status::Crowded;
        }
        for (const Axis axis : kAxes) {
            if (bead.status == Bead::Status::Good && last[axis] > 1) {
                widths[axis].push_back(static_cast<float>(bead.width[axis]));
            }
        }
    }
    // Clumps and hot pixels.
    for (const Axis axis : kAxes) {
        const double usual = widths[axis].size() < 3 ? std::nan("") : quantileOf(widths[axis], 0.5);
        for (Bead& bead : beads_) {
            if (bead.status == Bead::Status::Good &&
                (bead.width[axis] > 1.3 * usual || bead.width[axis] < usual / 1.5)) {
                bead.status = Bead::Status::OddSize;
            }
        }
    }
}

Psf BeadField::average() const {
    const Index3& size = search_.window;
    FloatStack sums = FloatStack::zeros(size);
    FloatStack heights = FloatStack::zeros(size);
    std::map<std::string, std::size_t> rejected;
    for (const Bead& bead : beads_) {
        context_.kernels().throwIfCancelled();
        if (bead.status != Bead::Status::Good) {
            ++rejected[bead.statusName()];
            continue;
        }
        const Cutout cutout = cutOut(rounded(bead.centre));
        const Placement toCutout = translation(relativePlace(relativePlace(bead.centre, cutout.corner),
                                                             {size[kZ] / 2, size[kY] / 2, size[kX] / 2}));
        forEachVoxelOf(Box3::of(size), [&](const Index3& index) {
            if (const Vector3 place = toCutout.apply(toVector(index)); cutout.voxels.covers(place)) {
                sums[index] += static_cast<float>(cutout.voxels.sample(place));
                heights[index] += static_cast<float>(bead.height);
            }
        });
    }
    if (beads_.empty()) {
        throw UsageError("no bead stands out from the background; check that the stack shows beads");
    }
    if (std::ranges::count(beads_, Bead::Status::Good, &Bead::status) == 0) {
        std::vector<std::string> reasons;
        reasons.reserve(rejected.size());
        for (const auto& [status, count] : rejected) {
            reasons.push_back(std::to_string(count) + " " + status);
        }
        throw UsageError("no bead is fit for a PSF (" + join(reasons, ", ") +
                         "); change size= or threshold=");
    }
    std::ranges::transform(sums.values, heights.values, sums.values.begin(),
                           [](float sum, float height) { return height > 0 ? sum / height : 0; });
    return measuredPsf(std::move(sums), {.background = 0.0, .centresOnPeak = false});
}

}  // namespace voxkiln
