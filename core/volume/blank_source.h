#pragma once

#include <algorithm>

#include "core/volume/source.h"

namespace voxkiln {

/// Zeros, for a pipeline that starts with a generator. Its shape is the generator's default.
class BlankSource final : public Source {
public:
    const VolumeInfo& info() const override { return info_; }
    std::string identity() const override { return "blank"; }

private:
    void readFrame(Frame /*frame*/, const Box3& /*box*/, int /*level*/,
                   std::span<std::byte> out) const override {
        std::ranges::fill(out, std::byte{0});
    }

    VolumeInfo info_ = VolumeInfo::of({.space = {64, 256, 256}}, DType::Float32);
};

}  // namespace voxkiln
