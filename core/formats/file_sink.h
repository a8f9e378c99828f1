#pragma once

#include <string>
#include <vector>

#include "core/base/job_control.h"
#include "core/volume/source.h"

namespace voxkiln {

/// The base of every format's writer.
class FileSink : public Sink {
public:
    void write(Frame frame, const Box3& box, std::span<const std::byte> voxels) final {
        if (box.empty() || !Box::of(info_.shape).contains(Box::in(frame, box)) ||
            voxels.size() != box.voxels() * byteSize(info_.dtype)) {
            throw UsageError("the box " + formatBox(box) + " does not fit the file that it is written to");
        }
        writeFrame(frame, box, voxels);
    }

    /// Completes the file once every voxel is written, with `provenance` (one line of ASCII) if there is room
    /// for it. Returns what the user should know, such as what the format could not hold, a sentence each.
    virtual std::vector<std::string> finish(const std::string& provenance) = 0;
    /// Lets a `finish` that takes long throw Cancelled.
    void stopOn(std::stop_token stop) { control_.stop = std::move(stop); }

protected:
    explicit FileSink(VolumeInfo info) : info_(std::move(info)) {}

    const VolumeInfo& info() const { return info_; }
    void throwIfCancelled() const { control_.throwIfCancelled(); }

private:
    /// Called with a checked box and exactly its voxels.
    virtual void writeFrame(Frame frame, const Box3& box, std::span<const std::byte> voxels) = 0;

    VolumeInfo info_;
    JobControl control_;
};

}  // namespace voxkiln
