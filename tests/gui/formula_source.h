#pragma once

#include <atomic>
#include <chrono>
#include <cstring>
#include <functional>
#include <string>
#include <thread>
#include <utility>

#include "core/volume/source.h"

namespace voxkiln {

/// A uint16 stack of any size that takes no memory. It counts reads, and can hold them up.
class FormulaSource : public Source {
public:
    using Formula = std::function<std::int64_t(Frame, std::int64_t z, std::int64_t y, std::int64_t x)>;

    FormulaSource(const Shape& shape, const Spacing& spacing, Formula formula)
        : info_(VolumeInfo::of(shape, DType::UInt16, spacing)), formula_(std::move(formula)) {}

    /// Values below 1000 with no pattern that a filter would keep.
    static std::int64_t speckle(Frame frame, std::int64_t z, std::int64_t y, std::int64_t x) {
        return (z * z * 389 + y * y * 157 + x * x * 61 + x * y * 17 + frame.c * 211 + frame.t * 431) % 997;
    }

    const VolumeInfo& info() const override { return info_; }
    std::string identity() const override {
        return "formula " + std::to_string(reinterpret_cast<std::uintptr_t>(this));
    }

    /// While this says so of a box, its read waits.
    std::function<bool(const Box3&)> holdsUp;
    mutable std::atomic<int> readsWaiting = 0;
    mutable std::atomic<std::int64_t> largestRead = 0;
    mutable std::atomic<bool> readOnUiThread = false;

private:
    void readFrame(Frame frame, const Box3& box, int /*level*/, std::span<std::byte> out) const override {
        readOnUiThread = readOnUiThread || std::this_thread::get_id() == uiThread_;
        largestRead = std::max(largestRead.load(), box.voxels());
        // Bounded, so that a failed test can still end.
        for (int naps = 0; naps < 12'000 && holdsUp && holdsUp(box); ++naps) {
            ++readsWaiting;
            std::this_thread::sleep_for(std::chrono::milliseconds(5));
            --readsWaiting;
        }
        std::byte* next = out.data();
        for (std::int64_t z = box[kZ].begin; z < box[kZ].end; ++z) {
            for (std::int64_t y = box[kY].begin; y < box[kY].end; ++y) {
                for (std::int64_t x = box[kX].begin; x < box[kX].end; ++x) {
                    const auto value = static_cast<std::uint16_t>(formula_(frame, z, y, x));
                    std::memcpy(next, &value, sizeof value);
                    next += sizeof value;
                }
            }
        }
    }

    VolumeInfo info_;
    Formula formula_;
    std::thread::id uiThread_ = std::this_thread::get_id();
};

inline std::shared_ptr<FormulaSource> speckleStack(const Shape& shape = {.space = {9, 48, 60}},
                                                   const Spacing& spacing = {1.5, 0.5, 0.5}) {
    return std::make_shared<FormulaSource>(shape, spacing, FormulaSource::speckle);
}

}  // namespace voxkiln
