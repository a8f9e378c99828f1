#include "core/volume/source.h"

#include "core/base/error.h"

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

}  // namespace voxkiln
