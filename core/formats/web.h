// Reading over HTTP and HTTPS.
#pragma once

#include <filesystem>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "core/base/error.h"

namespace voxkiln {

/// Whether it begins with http:// or https://.
bool isAddress(const std::filesystem::path& path);

/// The address without its password and its query, which may be secrets. Any other path as it is.
std::filesystem::path withoutSecrets(const std::filesystem::path& path);

/// "a b" for "a%20b".
std::string percentDecoded(const std::string& text);

/// Which bytes of a file are wanted.
struct FilePart {
    enum Kind { Whole, From, Last };

    Kind kind = Whole;
    std::uint64_t size = 0;  ///< for the whole, the most that it may have
    std::uint64_t offset = 0;
};

/// The server does not allow us that file, which some say of all that they lack.
class RefusedByServer : public FileError {
public:
    using FileError::FileError;
};

/// The files below one address. It never follows a redirection. Many threads may read at once.
class WebFolder {
public:
    explicit WebFolder(const std::string& address);
    ~WebFolder();
    WebFolder(const WebFolder&) = delete;
    WebFolder& operator=(const WebFolder&) = delete;

    /// The address without its password and its query, for messages.
    const std::filesystem::path& name() const { return name_; }

    struct Reply {
        std::vector<std::byte> bytes;  ///< fewer than were wanted if the file ends before
        std::int64_t date = 0;
    };
    /// Nothing if the server says that there is no such file. Throws FileError if it keeps failing.
    std::optional<Reply> fetch(const std::string& key, const FilePart& part) const;

private:
    std::string base_;
    std::string query_;
    std::filesystem::path name_;
    mutable std::mutex mutex_;
    mutable std::vector<void*> idleHandles_;  ///< each keeps its connection
};

}  // namespace voxkiln
