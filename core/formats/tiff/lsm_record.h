#pragma once

#include "core/formats/tiff/stack.h"

namespace voxkiln {

/// Zeiss's CZ_LSMINFO record, which has grown from version to version.
class LsmRecord {
public:
    enum Offset : std::uint32_t {
        kSize = 4,
        kHeight = 12,
        kDepth = 16,
        kTimePoints = 24,
        kVoxelWidth = 40,
        kMiddle = 64,
        kChannelColours = 108,
        kInterval = 112,
        kScanSettings = 124,
        kTimeStamps = 132,
        kWavelengths = 204,
        kPositions = 264,
        kMosaicTiles = 268,
        kTileList = 336,
        kPositionList = 376,
    };

    LsmRecord(const TiffFile& file, std::uint64_t offset) : file_(file), offset_(offset) {}

    /// 0 if this version lacks it.
    std::int64_t number(Offset at) const;
    /// Adds all that the record says of one of the file's `count` series.
    void describe(std::int64_t series, std::int64_t count, TiffStack& stack) const;

private:
    double real(std::uint32_t at) const;
    /// The block that `at` points to: `skipped` bytes, a count, and `width` numbers for each.
    std::vector<double> list(Offset at, std::uint64_t skipped, std::uint64_t width) const;

    void addChannels(std::size_t channels, FileContents& contents) const;
    void addPlace(std::int64_t series, std::int64_t count, TiffStack& stack) const;
    Timing timing(std::int64_t series, std::int64_t count, std::int64_t times) const;
    Optics scanOptics() const;
    PerChannel<Optics> optics(std::size_t channels) const;

    const TiffFile& file_;
    std::uint64_t offset_;
};

}  // namespace voxkiln
