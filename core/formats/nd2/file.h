#pragma once

#include <map>

#include "core/formats/nd2/variant.h"

namespace voxkiln {

/// An ND2 file is a row of named chunks, with a map of them at its end. Each frame is a chunk that holds all
/// channels of one plane.
class Nd2File {
public:
    struct Extent {
        std::uint64_t offset = 0;
        std::uint64_t size = 0;
    };

    explicit Nd2File(const std::filesystem::path& path);

    const RecordFile& records() const { return file_; }
    /// The chunk `name` + "LV" + `suffix`, or else its XML twin without the "LV". Empty if there is neither.
    Nd2Variant readMetadata(const std::string& name, const std::string& suffix = "") const;

    /// A number for each frame, such as "X" of the stage. Empty if the file lacks them or they are damaged.
    std::vector<double> readFrameValues(const std::string& name) const;

    /// Where each frame's chunk starts, by its number.
    const std::map<std::int64_t, std::uint64_t>& frames() const { return frames_; }
    /// The stored pixels of a frame that exists.
    Extent locateFrame(std::int64_t number) const;

private:
    Extent locate(std::uint64_t position, const std::string& name, const char* part) const;
    void readChunkMap();

    RecordFile file_;
    std::map<std::string, std::uint64_t> metadata_;
    std::map<std::int64_t, std::uint64_t> frames_;
};

}  // namespace voxkiln
