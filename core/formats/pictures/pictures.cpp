#include "core/formats/pictures/pictures.h"

#include "core/formats/acquisition/colour_samples.h"
#include "core/formats/array/array_place.h"
#include "core/formats/formats.h"
#include "core/formats/planes/arrangement.h"
#include "core/formats/signatures.h"
#include "core/formats/voxel_reader.h"

namespace voxkiln {
namespace {

namespace fs = std::filesystem;

std::string describePicture(const PictureFile& file) {
    const FileContents contents = file.contents();
    return quotePath(file.path.filename()) + " is " + formatSize(contents.shape.space) +
           (contents.shape.c > 1 ? " x " + std::to_string(contents.shape.c) : "") + " " +
           dtypeName(contents.dtype);
}

ArrayPlace placeWithoutUnit(const ItkImage& image) {
    ArrayAxes axes{.origin = image.origin};
    ArrayPlace place;
    for (std::size_t axis = 0; axis < std::min(image.steps.size(), kAxes.size()); ++axis) {
        axes.vectors.emplace_back(image.steps.size())[axis] = image.steps[axis];
        place.steps.at(kX - axis) = image.steps[axis];
    }
    place.toWorld = axes.toWorld("XYZTC");
    return place;
}

template <ItkReader reader>
std::unique_ptr<FileSource> openPicture(const fs::path& path, const OpenOptions& options) {
    if (reader == ItkReader::Dicom) {
        return openDicomSeries(path, {path}, options);
    }
    requireSeries(path, options.series, 1);
    const PictureFile file = PictureFile::describe(path, reader);
    if (reader != ItkReader::Vtk) {
        return openPictureGrid(path, 0, {file}, {1, 1, 1}, {});
    }
    FileContents contents = arrayContents(path, file.image.header);
    placeWithoutUnit(file.image).addTo(contents, "");
    if (file.image.plainOffset) {
        return openArray(path, contents, {path, *file.image.plainOffset, file.image.header.byteOrder});
    }
    return openArray(path, contents, {.file = path, .decode = [file](std::span<std::byte> out) {
                                          std::ranges::copy(file.decode(), out.begin());
                                      }});
}

}  // namespace

std::optional<ItkReader> PictureFile::readerFor(const fs::path& path) {
    if (std::error_code ignored; !fs::is_regular_file(path, ignored)) {
        return std::nullopt;
    }
    for (const auto& [extension, reader] : {std::pair(".png", ItkReader::Png),
                                            {".jpg", ItkReader::Jpeg},
                                            {".jpeg", ItkReader::Jpeg},
                                            {".bmp", ItkReader::Bmp},
                                            {".dcm", ItkReader::Dicom},
                                            {".dicom", ItkReader::Dicom}}) {
        if (hasExtension(path, extension)) {
            return reader;
        }
    }
    // DICOM files often have no extension. A DICOMDIR lists them, and has no picture.
    return !hasExtension(path, "dicomdir") && extensionBySignature(path) == ".dcm"
               ? std::optional(ItkReader::Dicom)
               : std::nullopt;
}

PictureFile PictureFile::describe(const fs::path& path, ItkReader reader) {
    fileSize(path);  // names the cause if it cannot be opened
    return {path, reader,
            ParserCalls("ITK", path)
                .ask<ItkImage>(kDescribeWithItk, {{"reader", reader}, {"file", path}, {"read", path}})};
}

FileContents PictureFile::contents() const {
    FileContents own = arrayContents(path, image.header);
    for (const char sample : std::string_view(own.shape.c == 3 ? "RGB" : own.shape.c == 4 ? "RGBA" : "")) {
        addColourSample(own, "", sample);
    }
    return own;
}

std::vector<std::byte> PictureFile::decode() const {
    return ParserCalls("ITK", path)
        .askForVoxels(kDecodeWithItk, {{"reader", reader}, {"file", path}, {"read", path}},
                      contents().describe().bytes());
}

std::unique_ptr<FileSource> openPictureGrid(const fs::path& named, int series, std::vector<PictureFile> files,
                                            const Index3& grid, FileContents contents) {
    const FileContents first = files.front().contents();
    for (const PictureFile& file : files) {
        if (const FileContents own = file.contents(); own.shape != first.shape || own.dtype != first.dtype) {
            throw cannotRead(named, "its files differ: " + describePicture(files.front()) + ", and " +
                                        describePicture(file) +
                                        "; name one file, or a pattern for those that fit");
        }
        contents.companions.push_back(file.path);
    }
    const Shape each = first.shape;
    contents.shape = {
        grid[0] * each.t, grid[1] * each.c, {grid[2] * each.space[kZ], each.space[kY], each.space[kX]}};
    contents.dtype = first.dtype;
    if (grid[1] == 1 && each.c > 1) {
        contents.channelNames = first.channelNames;
        contents.channelColours = first.channelColours;
    }
    if (std::ranges::all_of(contents.channelNames, &std::string::empty)) {
        contents.channelNames.clear();
    }
    const auto all = std::make_shared<const std::vector<PictureFile>>(std::move(files));
    VoxelReader reader = VoxelReader::ofPictures(named, contents, each, [all, grid](const ChunkIndex& index) {
        return all->at(offsetOf({index[0], index[1], index[2]}, grid)).decode();
    });
    reader.filesOf = [all, grid, each](Frame frame, const Box3& box) {
        std::vector<fs::path> paths;
        for (std::int64_t z = box[kZ].begin / each.space[kZ]; z * each.space[kZ] < box[kZ].end; ++z) {
            paths.push_back(all->at(offsetOf({frame.t / each.t, frame.c / each.c, z}, grid)).path);
        }
        return paths;
    };
    std::erase(contents.companions, all->front().path);
    return openWithReader(all->front().path, series, std::move(contents), std::move(reader));
}

std::unique_ptr<FileSource> openPictureFolder(const fs::path& named, const std::vector<fs::path>& files,
                                              const OpenOptions& options) {
    std::map<ItkReader, std::vector<fs::path>> byReader;
    for (const fs::path& file : files) {
        if (const std::optional<ItkReader> reader = PictureFile::readerFor(file)) {
            byReader[*reader].push_back(file);
        }
    }
    if (byReader.empty()) {
        return nullptr;
    }
    const auto most =
        std::ranges::max_element(byReader, {}, [](const auto& entry) { return entry.second.size(); });
    if (most->first == ItkReader::Dicom) {
        return openDicomSeries(named, most->second, options);
    }
    const FileSeries found = splitIntoSeries(most->second);
    const NamedFiles& chosen = found.choose(named, options);
    const FileArrangement arrangement = arrangeFiles(named, chosen, "TZ", options.allowGaps);
    FileContents contents{.channelNames = arrangement.channelNames,
                          .assumedAxes = arrangement.assumedAxes,
                          .notices = arrangement.notices,
                          .siblings = most->second};
    found.addTo(contents, options.series);
    std::vector<PictureFile> pictures;
    for (const std::size_t number : arrangement.order) {
        contents.stamps.note(chosen[number].path);
        pictures.push_back(PictureFile::describe(chosen[number].path, most->first));
    }
    return openPictureGrid(named, options.series, std::move(pictures),
                           {arrangement.grid.t, arrangement.grid.c, arrangement.grid.z}, std::move(contents));
}

std::vector<Format> pictureFormats() {
    using enum ItkReader;
    return {{"DICOM", {}, {".dcm", ".dicom"}, openPicture<Dicom>},
            {"PNG", {}, {".png"}, openPicture<Png>},
            {"JPEG", {}, {".jpg", ".jpeg"}, openPicture<Jpeg>},
            {"BMP", {}, {".bmp"}, openPicture<Bmp>},
            {"VTK", {}, {".vtk"}, openPicture<Vtk>}};
}

}  // namespace voxkiln
