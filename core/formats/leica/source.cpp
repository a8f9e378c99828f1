#include "core/base/files.h"

#include <map>
#include <utility>
#include "core/formats/formats.h"
#include "core/formats/leica/acquisition.h"
#include "core/formats/records.h"
#include "core/formats/tiff/tiff.h"
#include "core/formats/voxel_reader.h"

namespace voxkiln {
namespace {

namespace fs = std::filesystem;

constexpr std::int64_t kMostLeicaSeries = 1 << 20;

struct LeicaVoxel {
    DType dtype = DType::UInt8;
    std::int64_t storedBytes = 1;

    static LeicaVoxel of(const fs::path& file, const pugi::xml_node& channel) {
        const unsigned bits = channel.attribute("Resolution").as_uint();
        const bool isFloat = channel.attribute("DataType").as_int() == 1;
        const std::int64_t bytes = bits <= 8 ? 1 : bits <= 16 ? 2 : bits <= 32 ? 4 : 8;
        const std::optional<DType> dtype =
            parseDType((isFloat ? "float" : "uint") + std::to_string(isFloat && bytes == 2 ? 32 : 8 * bytes));
        if (!dtype || bits < 1 || bits > 64) {
            throw cannotRead(
                file, "Voxkiln has no voxel type for its channels of " + std::to_string(bits) + " bits");
        }
        return {*dtype, bytes};
    }

    bool operator==(const LeicaVoxel&) const = default;
};

/// A project that was saved as XLEF keeps the voxels in a LOF, or in a picture for each plane.
std::map<std::int64_t, fs::path> leicaFrames(const LeicaImage& image, Reach reach) {
    std::map<std::int64_t, fs::path> frames;
    for (const pugi::xml_node& frame : image.element.child("Memory").children()) {
        if (!frame.attribute("File").empty()) {
            frames[frame.attribute("Offset").as_llong()] = leicaFileNamedBy(image.file, frame, reach);
        }
    }
    return frames;
}

/// Leaves out what lies beyond the block, as after an acquisition that was stopped. `first` is the offset of
/// the end of the last channel's first voxel.
void fitToLeicaBlock(const LeicaBlock& block, std::int64_t first, LeicaLayout& layout,
                     FileContents& contents) {
    RecordFile(block.file).require(block.offset, block.size);
    std::int64_t spare = static_cast<std::int64_t>(block.size) - first;
    for (const LeicaDimension& along : {layout.t, layout.z, layout.y, layout.x}) {
        spare -= (along.count - 1) * along.stride;
    }
    if (spare >= 0) {
        return;
    }
    const bool isTime = layout.t.count > 1;
    LeicaDimension& slowest = isTime ? layout.t : layout.z;
    const std::int64_t kept =
        slowest.stride > 0 ? slowest.count - divideRoundingUp(-spare, slowest.stride) : 0;
    if (kept < 1) {
        throw cannotRead(block.file,
                         "the file is incomplete or damaged: it holds fewer voxels than this image has");
    }
    contents.notices.push_back("The acquisition was stopped early: the stack has the " +
                               std::to_string(kept) + " of " + std::to_string(slowest.count) +
                               (isTime ? " time points" : " planes") + " that are complete.");
    slowest.count = kept;
}

VoxelReader leicaBlockReader(const LeicaBlock& block, const LeicaLayout& layout,
                             std::vector<std::int64_t> starts, const LeicaVoxel& voxel) {
    return {[file = std::make_shared<const RecordFile>(block.file), offset = block.offset,
             starts = std::move(starts), t = layout.t.stride,
             stride = Index3{layout.z.stride, layout.y.stride, layout.x.stride},
             voxel](Frame frame, const Box3& box, int /*level*/, std::span<std::byte> out) {
        const std::int64_t bytes = voxel.storedBytes;
        StoredRows rows{offset + starts[frame.c] + frame.t * t,
                        std::max(stride[kY], box[kX].size() * std::max(stride[kX], bytes)),
                        std::max<std::int64_t>(stride[kX] / bytes, 1),
                        box[kY].size(),
                        box[kX].size(),
                        bytes};
        for (const Axis axis : kAxes) {
            rows.start += box[axis].begin * stride[axis];
        }
        const std::size_t planeBytes = rows.rows * rows.columns * bytes;
        for (std::int64_t z = 0; z < box[kZ].size(); ++z, rows.start += stride[kZ]) {
            file->readValues(rows, bytes, out.subspan(z * planeBytes, planeBytes));
        }
        if (std::cmp_less(bytes, byteSize(voxel.dtype))) {
            widenHalves(out);
        }
    }};
}

VoxelReader leicaFrameReader(const LeicaImage& image, const LeicaLayout& layout,
                             const std::vector<std::int64_t>& starts,
                             const std::map<std::int64_t, fs::path>& frames, const FileContents& contents) {
    const Shape shape = contents.shape;
    const Shape plane{1, 1, {1, shape.space[kY], shape.space[kX]}};
    const auto fileOf = [frames, starts, t = layout.t.stride, z = layout.z.stride, named = image.file](
                            Frame frame, std::int64_t at) {
        const auto found = frames.find(starts[frame.c] + frame.t * t + at * z);
        if (found == frames.end()) {
            throw cannotRead(named, "its planes are not in a file each; save the project as LIF");
        }
        return found->second;
    };
    fileOf({shape.t - 1, shape.c - 1}, shape.space[kZ] - 1);
    const auto decode = [=, dtype = contents.dtype](const ChunkIndex& index) {
        const fs::path file = fileOf({index[0], index[1]}, index[2]);
        const std::unique_ptr<FileSource> picture = openTiff(file, {});
        if (picture->info().shape != plane || picture->info().dtype != dtype) {
            throw cannotRead(file, "it is not the plane that the project describes; save the project as LIF");
        }
        std::vector<std::byte> voxels(picture->info().bytes());
        picture->read(Box::of(plane), voxels);
        return voxels;
    };
    VoxelReader reader = VoxelReader::ofPictures(image.file, contents, plane, decode);
    reader.filesOf = [fileOf](Frame frame, const Box3& box) {
        std::vector<fs::path> files;
        for (std::int64_t z = box[kZ].begin; z < box[kZ].end; ++z) {
            files.push_back(fileOf(frame, z));
        }
        return files;
    };
    return reader;
}

VoxelReader describeLeicaImage(const LeicaImage& image, std::int64_t part, Reach reach,
                               FileContents& contents) {
    LeicaLayout layout = LeicaLayout::of(image);
    std::vector<std::int64_t> starts;
    for (const LeicaLayout::Channel& channel : layout.channels(image.file)) {
        starts.push_back(layout.offsetOf(part) + channel.offset);
    }
    const LeicaVoxel voxel = LeicaVoxel::of(image.file, layout.descriptions.front());
    if (std::ranges::any_of(layout.descriptions,
                            [&](const auto& each) { return LeicaVoxel::of(image.file, each) != voxel; })) {
        throw cannotRead(
            image.file, "the channels of this image differ in their type; export them from LAS X one by one");
    }
    if (layout.x.stride % voxel.storedBytes != 0 ||
        (layout.y.count > 1 &&
         layout.y.stride < std::max(layout.x.count * layout.x.stride, voxel.storedBytes))) {
        throw cannotRead(image.file, "its description is damaged: the voxels of a row do not fit it");
    }
    const std::map<std::int64_t, fs::path> frames = leicaFrames(image, reach);
    std::optional<LeicaBlock> block = image.block;
    for (const auto& [offset, file] : frames) {
        contents.companions.push_back(file);
        if (frames.size() == 1 && hasExtension(file, ".lof")) {
            const LeicaContainer object = LeicaContainer::read(file, reach);
            block = object.images.empty() ? std::nullopt : object.images.front().block;
        } else if (!hasTiffExtension(file)) {
            throw cannotRead(image.file, "its planes are not saved as TIFF or LOF; save the project as LIF");
        }
    }
    if (block) {
        fitToLeicaBlock(*block, std::ranges::max(starts) + voxel.storedBytes, layout, contents);
    } else if (frames.empty()) {
        throw cannotRead(image.file, "the file is cut short or damaged: the voxels of " + quote(image.name) +
                                         " are missing");
    }
    contents.shape = {layout.t.count, std::ssize(starts), {layout.z.count, layout.y.count, layout.x.count}};
    contents.dtype = voxel.dtype;
    requireValidShape(image.file, contents.shape);
    describeLeicaAcquisition(image, layout, part, contents);
    return block ? leicaBlockReader(*block, layout, std::move(starts), voxel)
                 : leicaFrameReader(image, layout, starts, frames, contents);
}

std::unique_ptr<FileSource> openLeica(const fs::path& path, const OpenOptions& options) {
    const LeicaContainer container = LeicaContainer::read(path, options.reach);
    if (container.images.empty()) {
        throw cannotRead(path, "it holds no image. Voxkiln does not read raw FLIM data");
    }
    std::vector<std::string> names;
    const LeicaImage* chosen = &container.images.front();
    std::int64_t part = 0;
    for (const LeicaImage& image : container.images) {
        if (std::ssize(names) <= options.series) {
            chosen = &image;
            part = options.series - std::ssize(names);
        }
        const LeicaLayout layout = LeicaLayout::of(image);
        if (std::ssize(names) + layout.seriesCount() > kMostLeicaSeries) {
            throw cannotRead(path, "it has more than " + std::to_string(kMostLeicaSeries) + " series");
        }
        for (std::int64_t each = 0; each < layout.seriesCount(); ++each) {
            names.push_back(image.name + layout.wordsFor(each));
        }
    }
    requireSeries(path, options.series, names.size());
    FileContents contents{.siblings = container.otherFiles};
    contents.setSeries(std::move(names), options.series);
    if (chosen->file != path) {
        contents.companions.push_back(chosen->file);
    }
    VoxelReader reader = describeLeicaImage(*chosen, part, options.reach, contents);
    return openWithReader(path, options.series, std::move(contents), std::move(reader));
}

}  // namespace

std::vector<Format> leicaFormats() {
    return {{"Leica LIF", {}, {".lif", ".lof", ".xlef", ".xlif"}, openLeica}};
}

}  // namespace voxkiln
