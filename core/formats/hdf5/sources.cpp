#include "core/formats/hdf5/sources.h"

#include <map>
#include <numeric>

#include "core/formats/chunks.h"
#include "core/formats/hdf5/stored_values.h"
#include "core/store/bytes.h"

namespace voxkiln {
namespace {

namespace fs = std::filesystem;

class Hdf5Source final : public FileSource {
public:
    Hdf5Source(const fs::path& file, const ParserCalls& library, Hdf5Stack stack)
        : FileSource(file, stack.variant, std::move(stack.contents)),
          data_(library, stack.dataSet),
          chunks_(file, {stack.axes, stack.dataSet.shape, stack.dataSet.block, byteSize(info().dtype), {}},
                  [this](const ChunkIndex& index) { return data_.readBlock(index, data_.layout().block); }),
          hasPlainRows_(stack.dataSet.plainOffset &&
                        (stack.axes.ends_with("YX") || stack.axes.ends_with("YXC"))) {}

private:
    /// In values; 0 for an axis that the data set lacks.
    std::int64_t stride(char letter) const {
        const std::size_t place = chunks_.grid().axes.find(letter);
        if (place == std::string::npos) {
            return 0;
        }
        const std::span faster = std::span(data_.layout().shape).subspan(place + 1);
        return std::accumulate(faster.begin(), faster.end(), std::int64_t{1}, std::multiplies());
    }

    void readVoxels(Frame frame, const Box3& box, int /*level*/, std::span<std::byte> out) const override {
        const Hdf5Layout& layout = data_.layout();
        if (!hasPlainRows_) {
            chunks_.read(frame, box, out);
            return;
        }
        const auto valueBytes = static_cast<std::int64_t>(byteSize(layout.dtype));
        const std::size_t planeBytes = out.size() / box[kZ].size();
        for (std::int64_t z = box[kZ].begin; z < box[kZ].end; ++z) {
            const std::int64_t first = frame.t * stride('T') + frame.c * stride('C') + z * stride('Z') +
                                       box[kY].begin * stride('Y') + box[kX].begin * stride('X');
            readRows(data_.file(),
                     {layout.plainOffset.value() + first * valueBytes, stride('Y') * valueBytes, stride('X'),
                      box[kY].size(), box[kX].size(), valueBytes},
                     out.subspan((z - box[kZ].begin) * planeBytes, planeBytes));
        }
        if (layout.byteOrder != std::endian::native) {
            swapBytes(out, valueBytes);
        }
    }

    Hdf5Values data_;
    ChunkedArray chunks_;
    bool hasPlainRows_;
};

class ImarisSource final : public FileSource {
public:
    ImarisSource(const fs::path& file, ParserCalls library, Hdf5Stack stack, Reach reach)
        : FileSource(file, stack.variant, std::move(stack.contents)),
          file_(file),
          library_(std::move(library)),
          reach_(reach),
          levels_(std::move(stack.levels)) {
        for (std::size_t number = 0; number < levels_.size(); ++number) {
            const Index3& size = levels_[number].size;
            const Hdf5Extent& chunk = levels_[number].chunk;
            ChunkGrid grid{"TCZYX",
                           {info().shape.t, info().shape.c, size[kZ], size[kY], size[kX]},
                           {1, 1, chunk[kZ], chunk[kY], chunk[kX]},
                           byteSize(info().dtype),
                           {}};
            arrays_.push_back(std::make_unique<ChunkedArray>(
                file, std::move(grid), [this, number](const ChunkIndex& index) {
                    return frameData(number, {index[0], index[1]})
                        ->readBlock({index[2], index[3], index[4]}, levels_[number].chunk);
                }));
        }
    }

private:
    std::shared_ptr<const Hdf5Values> frameData(std::size_t level, Frame frame) const {
        constexpr std::size_t kMostOpenFrames = 32;  // each holds a file open
        const std::lock_guard lock(mutex_);
        const std::tuple key(level, frame.t, frame.c);
        if (!openFrames_.contains(key)) {
            if (openFrames_.size() == kMostOpenFrames) {
                openFrames_.clear();
            }
            const JsonValue question{{"file", file_}, {"reach", reach_}, {"level", levels_[level]},
                                     {"t", frame.t},  {"c", frame.c},    {"dtype", info().dtype}};
            openFrames_.emplace(key, std::make_shared<const Hdf5Values>(
                                         library_, library_.ask<Hdf5Layout>(kDescribeImarisFrame, question)));
        }
        return openFrames_.at(key);
    }

    std::vector<fs::path> companionsOf(Frame frame, const Box3& /*box*/, int level) const override {
        return contents().companions.empty() ? std::vector<fs::path>()
                                             : frameData(level, frame)->layout().files;
    }

    void readVoxels(Frame frame, const Box3& box, int level, std::span<std::byte> out) const override {
        arrays_[level]->read(frame, box, out);
    }

    fs::path file_;
    ParserCalls library_;
    Reach reach_;
    std::vector<ImarisLevel> levels_;
    std::vector<std::unique_ptr<ChunkedArray>> arrays_;
    mutable std::mutex mutex_;
    mutable std::map<std::tuple<std::size_t, std::int64_t, std::int64_t>, std::shared_ptr<const Hdf5Values>>
        openFrames_;
};

}  // namespace

std::unique_ptr<FileSource> openDescribedHdf5(const fs::path& file, const ParserCalls& library,
                                              Hdf5Stack stack, Reach reach) {
    if (stack.levels.empty()) {
        return std::make_unique<Hdf5Source>(file, library, std::move(stack));
    }
    return std::make_unique<ImarisSource>(file, library, std::move(stack), reach);
}

}  // namespace voxkiln
