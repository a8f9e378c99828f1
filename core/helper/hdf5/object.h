#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/base/text.h"
#include "core/formats/open.h"
#include "core/helper/hdf5/library.h"

namespace voxkiln {

/// A group or data set, which keeps its file open. Every method throws FileError.
///
/// Links are followed here and never by HDF5, which would open any file that a link names.
class Hdf5Object {
public:
    /// The file's root group.
    static Hdf5Object root(const std::filesystem::path& file, Reach reach);

    hid_t id() const { return handle_->id(); }
    /// The file that holds this object; a link may have led away from the first one.
    const std::filesystem::path& file() const { return files_.back(); }
    /// Every file on the way here.
    const std::vector<std::filesystem::path>& files() const { return files_; }
    /// Inside file(), through no link.
    std::string path() const { return path_.empty() ? "/" : path_; }
    /// The same, for messages.
    std::string name() const { return validUtf8(path()); }

    bool isGroup() const;
    bool isDataSet() const;

    bool has(const std::string& member) const;
    std::vector<std::string> members() const;
    /// The paths of everything below this group. Links to other files are listed but not entered.
    std::vector<std::string> descendants() const;
    /// The file that a member links to, if it does. Throws if that is missing or out of reach.
    std::optional<std::filesystem::path> linkedFile(const std::string& member) const;
    /// `path` is a member's name, or several with slashes between.
    Hdf5Object open(const std::string& path) const;

    // Attributes. One that is absent or of another type is empty.

    std::vector<std::string> texts(const std::string& attribute) const;
    /// Also joins an array of single characters, which is how Imaris stores text.
    std::string text(const std::string& attribute) const;
    /// Stored as numbers, or as text with spaces between.
    std::vector<double> numbers(const std::string& attribute) const;
    std::optional<double> number(const std::string& attribute) const;

private:
    struct Link {
        std::string file;  ///< empty within one file
        std::string path;
    };

    Hdf5Object() = default;
    Hdf5Object rootOf(const std::filesystem::path& path) const;
    Hdf5Object hardLinked(const std::string& member) const;
    Hdf5Object follow(const std::string& path, int& linksLeft) const;
    /// Nothing for a member that is the object itself.
    std::optional<Link> linkOf(const std::string& member) const;

    std::vector<std::string> rawTexts(const std::string& attribute) const;

    std::shared_ptr<const Hdf5Handle> handle_;
    std::vector<std::filesystem::path> files_;
    std::string path_;
    Reach reach_ = Reach::OwnFolder;
};

}  // namespace voxkiln
