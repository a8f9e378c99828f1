#include "core/volume/memory_source.h"

#include <cstring>
#include <random>

#include "core/base/error.h"
#include "core/volume/raw_layout.h"

namespace voxkiln {

MemorySource::MemorySource(Volume volume) : volume_(std::move(volume)), identity_("memory") {
    // Random, because an address can come back with other voxels in it.
    std::random_device random;
    for (int word = 0; word < 4; ++word) {
        identity_.append(":").append(std::to_string(random()));
    }
}

void MemorySource::readFrame(Frame frame, const Box3& box, int /*level*/, std::span<std::byte> out) const {
    const std::byte* whole = volume_.bytes().data();
    forEachRun(info(), frame, box,
               [&](const ByteRun& run) { std::memcpy(&out[run.inBox], whole + run.inWhole, run.size); });
}

void MemorySink::write(Frame frame, const Box3& box, std::span<const std::byte> voxels) {
    const VolumeInfo& info = volume_.info();
    if (!Box::of(info.shape).contains(Box::in(frame, box)) ||
        voxels.size() != box.voxels() * byteSize(info.dtype)) {
        throw UsageError("the box " + formatBox(box) + " does not fit the volume that it is written to");
    }
    std::byte* whole = volume_.bytes().data();
    forEachRun(info, frame, box,
               [&](const ByteRun& run) { std::memcpy(whole + run.inWhole, &voxels[run.inBox], run.size); });
}

}  // namespace voxkiln
