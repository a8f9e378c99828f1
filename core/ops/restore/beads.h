#pragma once

#include <cmath>

#include "core/ops/restore/psf.h"
#include "core/ops/sweep.h"

namespace voxkiln {

struct BeadSearch {
    Index3 window{31, 31, 31};     ///< around each bead
    double threshold = 0.25;       ///< the least height, as a share of the brightest bead's
    double saturation = HUGE_VAL;  ///< if it is below the highest value of the type
};

/// In voxels.
struct Bead {
    enum class Status { Good, AtEdge, Crowded, Saturated, OddSize };

    Vector3 centre{};
    Vector3 width{};    ///< at half maximum; NaN along an axis of length 1, or if the edge comes first
    double height = 0;  ///< above the background
    Status status = Status::Good;

    std::string statusName() const;
};

/// The beads of one frame, which need not fit the device.
class BeadField {
public:
    BeadField(Context& context, const DeviceArray& stack, const BeadSearch& search = {});
    /// Of the sweep's first input. The sweep must outlive this.
    BeadField(const Sweep& sweep, const Box3& box, const BeadSearch& search);

    /// In raster order.
    const std::vector<Bead>& beads() const { return beads_; }
    /// The mean of the good ones, aligned to a fraction of a voxel. Throws UsageError if there are none.
    Psf average() const;

private:
    struct Peak {
        Index3 index;
        double height = 0;
    };

    /// The voxels around an index, without the background.
    struct Cutout {
        FloatStack voxels;
        Index3 corner;
    };

    void find(const Scan& scan, const std::vector<Box3>& pieces,
              const std::function<void(const Box3&)>& done);
    void addPeaks(const Box3& piece, double least, std::vector<Peak>& peaks) const;
    Cutout cutOut(const Index3& index) const;
    Bead measure(const Peak& peak) const;
    void judge();

    Context& context_;
    Box3 box_;
    DType dtype_;
    std::function<DeviceArray(const Box3&)> load_;
    BeadSearch search_;
    double background_ = 0;
    std::vector<Bead> beads_;
};

}  // namespace voxkiln
