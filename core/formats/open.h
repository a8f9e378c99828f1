#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/base/error.h"
#include "core/formats/properties.h"
#include "core/volume/source.h"

namespace voxkiln {

/// Where the files may lie that a stack's own metadata names, such as the other parts of an OME-TIFF.
enum class Reach {
    OwnFolder,  ///< in or below the folder of the file that names them
    Anywhere,   ///< only ever by the user's choice, never by a file's
};

/// The stack names a file that only Reach::Anywhere would allow.
class OutsideFolderError : public FileError {
public:
    using FileError::FileError;
};

/// The numbers in the names of a stack's files skip some, which only `allowGaps` would accept.
class GapError : public FileError {
public:
    using FileError::FileError;
};

/// The stack is an address, which only `mayFetch` would allow.
class AddressError : public FileError {
public:
    using FileError::FileError;
};

/// What one series of a folder has found out for the others.
struct FolderSurvey;

struct OpenOptions {
    int series = 0;
    std::string axes;                ///< such as "ZCYX", slowest first, to override the file's own
    std::optional<Spacing> spacing;  ///< overrides the file's voxel size
    Reach reach = Reach::OwnFolder;
    bool allowGaps = false;  ///< numbered files count as neighbours even where a number is skipped
    /// What the file's unnamed pages are, slowest first, such as "Z=5,C=2". It applies after `axes`.
    std::string pages;
    Properties properties;  ///< override the file's own, once all else is applied
    bool mayFetch = false;  ///< the user has given this very path, so it may be an address
    /// For opening all series of one path in turn, on one thread: the first looks through the folder and
    /// leaves its findings here. Only that one names the files of the other series in its origin.
    std::shared_ptr<const FolderSurvey>* survey = nullptr;

    /// What the user has allowed, which also holds for the files of the steps.
    OpenOptions allowances() const { return {.reach = reach, .allowGaps = allowGaps}; }
};

/// Opens a stack and reads its metadata; voxels are read on demand. Throws FileError, or UsageError for
/// options that do not fit the file. Reading throws FileError once a file has changed or is gone.
std::shared_ptr<const Source> openSource(const std::filesystem::path& path, const OpenOptions& options = {});

struct FileFormat {
    std::string name;                     ///< such as "OME-TIFF"
    std::vector<std::string> extensions;  ///< with the dot, the usual one first
};

std::vector<FileFormat> readableFormats();
/// Formats for volumes; a table is always written as .csv.
std::vector<FileFormat> writableFormats();

}  // namespace voxkiln
