#include "core/volume/source.h"

#include "core/base/error.h"
#include "core/base/text.h"

namespace voxkiln {
namespace {

void requireInside(const Box& box, const Shape& shape) {
    if (box.empty() || !Box::of(shape).contains(box)) {
        throw UsageError("the box " + formatBox(box.space) +
                         ", or its time points or channels, lie outside the stack");
    }
}

}  // namespace

void Source::read(const Box& box, std::span<std::byte> out, int level) const {
    const std::vector<Shape> shapes = levels();
    if (level < 0 || level >= std::ssize(shapes)) {
        throw UsageError("the stack has no resolution level " + std::to_string(level));
    }
    requireInside(box, shapes[level]);
    const std::size_t frameBytes = box.space.voxels() * byteSize(info().dtype);
    if (out.size() != frameBytes * box.frameCount()) {
        throw UsageError("the buffer's size does not match the box " + formatBox(box.space));
    }
    for (std::int64_t number = 0; number < box.frameCount(); ++number) {
        readFrame(box.frame(number), box.space, level, out.subspan(number * frameBytes, frameBytes));
    }
}

Volume Source::read(const Box& box) const {
    requireInside(box, info().shape);
    Volume volume(info().cropped(box));
    read(box, volume.bytes());
    return volume;
}

std::string Source::fingerprint() const {
    // Saved steps hold the result, so none of this may change.
    constexpr Index3 kSample{1, 256, 256};
    constexpr std::size_t kDigits = 16;
    const std::lock_guard lock(fingerprintMutex_);
    if (fingerprint_.empty()) {
        const Index3& size = info().shape.space;
        Box3 middle;
        for (const Axis axis : kAxes) {
            middle[axis].begin = std::max<std::int64_t>(size[axis] / 2 - kSample[axis] / 2, 0);
            middle[axis].end = std::min(middle[axis].begin + kSample[axis], size[axis]);
        }
        const Volume voxels = read(Box::in({}, middle));
        const std::string bytes(reinterpret_cast<const char*>(voxels.bytes().data()), voxels.bytes().size());
        fingerprint_ = digest(formatSize(size) + bytes).substr(0, kDigits);
    }
    return fingerprint_;
}

}  // namespace voxkiln
