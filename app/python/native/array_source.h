#pragma once

#include <array>

#include "core/volume/source.h"

namespace voxkiln::python {

/// An identity that no other source in this process has.
std::string freshIdentity();

/// Reads an array that someone else owns, with any strides and in either byte order.
class ArraySource final : public Source {
public:
    using Strides = std::array<std::int64_t, 5>;  ///< in bytes, for T, C, Z, Y and X

    ArraySource(VolumeInfo info, std::shared_ptr<const std::byte> first, const Strides& strides, bool swapped)
        : info_(std::move(info)), first_(std::move(first)), strides_(strides), swapped_(swapped) {}

    const VolumeInfo& info() const override { return info_; }
    std::string identity() const override { return identity_; }

private:
    void readFrame(Frame frame, const Box3& box, int level, std::span<std::byte> out) const override;

    VolumeInfo info_;
    std::shared_ptr<const std::byte> first_;
    Strides strides_;
    bool swapped_;
    std::string identity_ = freshIdentity();
};

}  // namespace voxkiln::python
