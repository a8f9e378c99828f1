// The formats that ITK reads for us: PNG, JPEG, BMP, DICOM and VTK.
#pragma once

#include "core/formats/array/itk_calls.h"
#include "core/formats/open.h"

namespace voxkiln {

struct PictureFile {
    std::filesystem::path path;
    ItkReader reader = ItkReader::Png;
    ItkImage image;

    /// Nothing for a file of another kind.
    static std::optional<ItkReader> readerFor(const std::filesystem::path& path);
    /// Throws FileError.
    static PictureFile describe(const std::filesystem::path& path, ItkReader reader);

    /// Its shape, type and colours.
    FileContents contents() const;
    std::vector<std::byte> decode() const;
    std::string tag(const std::string& number) const {
        return image.tags.contains(number) ? image.tags.at(number) : "";
    }
};

/// `files` lie on a grid of t, c and z, in that order. `contents` says all but shape, type and companions.
/// Throws FileError, which names `named`, unless they are alike.
std::unique_ptr<FileSource> openPictureGrid(const std::filesystem::path& named, int series,
                                            std::vector<PictureFile> files, const Index3& grid,
                                            FileContents contents);

/// `files` are in natural order.
std::unique_ptr<FileSource> openDicomSeries(const std::filesystem::path& named,
                                            const std::vector<std::filesystem::path>& files,
                                            const OpenOptions& options);

/// Null if none of the files is a picture or DICOM.
std::unique_ptr<FileSource> openPictureFolder(const std::filesystem::path& named,
                                              const std::vector<std::filesystem::path>& files,
                                              const OpenOptions& options);

}  // namespace voxkiln
