#pragma once

#include <atomic>
#include <functional>
#include <mutex>

#include "core/volume/source.h"

namespace voxkiln::testing {

/// A uint8 stack of any size whose rows are computed when read. It records what was read.
class FormulaSource final : public Source {
public:
    /// Fills the row that starts at `first`.
    using Row = std::function<void(const Index3& first, std::span<std::byte> row)>;

    FormulaSource(const Index3& size, Row row)
        : info_(VolumeInfo::of({.space = size}, DType::UInt8)), row_(std::move(row)) {}

    const VolumeInfo& info() const override { return info_; }
    std::string identity() const override { return "formula " + formatSize(info_.shape.space); }

    std::int64_t voxelsRead() const { return voxelsRead_; }
    Box3 hullOfReads() const { return hull_; }

private:
    void readFrame(Frame /*frame*/, const Box3& box, int /*level*/, std::span<std::byte> out) const override {
        {
            const std::lock_guard lock(mutex_);
            hull_ = voxelsRead_ == 0 ? box : hull(hull_, box);
            voxelsRead_ += box.voxels();
        }
        for (std::int64_t z = box[kZ].begin; z < box[kZ].end; ++z) {
            for (std::int64_t y = box[kY].begin; y < box[kY].end; ++y) {
                row_({z, y, box[kX].begin}, out.first(box[kX].size()));
                out = out.subspan(box[kX].size());
            }
        }
    }

    VolumeInfo info_;
    Row row_;
    mutable std::mutex mutex_;
    mutable std::atomic<std::int64_t> voxelsRead_ = 0;
    mutable Box3 hull_;
};

/// Looks like noise, at any index.
inline int scrambled(const Index3& index) {
    const auto mixed = static_cast<std::uint64_t>(index[kZ] * 1'000'003 + index[kY] * 10'007 + index[kX]);
    return static_cast<int>((mixed * mixed * 0x9E3779B97F4A7C15) >> 56);
}

inline std::shared_ptr<FormulaSource> scrambledSource(const Index3& size) {
    return std::make_shared<FormulaSource>(size, [](Index3 index, std::span<std::byte> row) {
        for (std::byte& voxel : row) {
            voxel = static_cast<std::byte>(scrambled(index));
            ++index[kX];
        }
    });
}

}  // namespace voxkiln::testing
