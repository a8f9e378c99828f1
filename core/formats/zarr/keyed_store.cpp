#include "core/formats/zarr/keyed_store.h"

#include <zip.h>

#include <algorithm>
#include <atomic>
#include <map>
#include <span>
#include <utility>

#include "core/base/files.h"
#include "core/base/text.h"
#include "core/store/glob.h"
#include "core/store/paths.h"

namespace voxkiln::zarr {
namespace {

namespace fs = std::filesystem;

class ZipStore final : public KeyedStore {
public:
    explicit ZipStore(fs::path file) : file_(std::move(file)) {
        fileSize(file_);  // names the cause if it cannot be opened
        archive_.reset(zip_open(pathToUtf8(file_).c_str(), ZIP_RDONLY, nullptr));
        if (!archive_) {
            throw cannotRead(file_, "it is cut short, damaged or not a ZIP archive");
        }
        std::optional<std::string> top;
        for (zip_int64_t index = 0; index < zip_get_num_entries(archive_.get(), 0); ++index) {
            const char* stored = zip_get_name(archive_.get(), index, 0);
            std::string name = stored == nullptr ? "" : stored;
            std::ranges::replace(name, '\\', '/');
            entries_[name] = index;  // a file that was written twice counts as the later
            const std::string folder = name.substr(0, name.rfind('/') + 1);
            const std::string own = name.substr(folder.size());
            if ((own == "zarr.json" || own == ".zgroup" || own == ".zarray") &&
                (!top || folder.size() < top->size())) {
                top = folder;
            }
        }
        if (!top) {
            throw cannotRead(file_, "it is a ZIP archive without a Zarr store; unpack it first");
        }
        top_ = *top;
    }

    fs::path root() const override { return file_; }

    std::optional<std::vector<std::byte>> read(const fs::path& file, const FilePart& part) const override {
        const auto entry = entries_.find(top_ + keyOf(file));
        if (entry == entries_.end()) {
            return std::nullopt;
        }
        const std::lock_guard lock(mutex_);
        zip_stat_t about{};
        const std::unique_ptr<zip_file_t, decltype(&zip_fclose)> stream(
            zip_fopen_index(archive_.get(), entry->second, 0), zip_fclose);
        if (!stream || zip_stat_index(archive_.get(), entry->second, 0, &about) != 0) {
            throw cannotRead(file, quote(zip_strerror(archive_.get())));
        }
        if (part.kind == FilePart::Whole && about.size > part.size) {
            throw cannotRead(file, "it is larger than " + formatBytes(part.size));
        }
        const std::uint64_t size = std::min<std::uint64_t>(part.size, about.size);
        std::uint64_t skipped = std::min<std::uint64_t>(
            part.kind == FilePart::Last ? about.size - size : part.offset, about.size);
        std::vector<std::byte> bytes(std::min(size, about.size - skipped));
        const auto take = [&](std::span<std::byte> out) {
            if (!std::cmp_equal(zip_fread(stream.get(), out.data(), out.size()), out.size())) {
                throw cannotRead(file, "it is cut short or damaged");
            }
        };
        if (skipped > 0 && about.comp_method == ZIP_CM_STORE &&
            zip_fseek(stream.get(), static_cast<zip_int64_t>(skipped), SEEK_SET) == 0) {
            skipped = 0;
        }
        for (std::vector<std::byte> passed; skipped > 0; skipped -= passed.size()) {
            passed.resize(std::min<std::uint64_t>(skipped, 1 << 20));
            take(passed);
        }
        take(bytes);
        // Only at the end does the library compare the checksum.
        if (char beyond = 0; part.kind == FilePart::Whole && zip_fread(stream.get(), &beyond, 1) != 0) {
            throw cannotRead(file, "it is damaged: its checksum is wrong");
        }
        return bytes;
    }

    std::optional<std::vector<std::string>> foldersIn(const fs::path& folder) const override {
        const std::string start = top_ + (keyOf(folder).empty() ? "" : keyOf(folder) + "/");
        std::vector<std::string> names;
        for (auto entry = entries_.lower_bound(start);
             entry != entries_.end() && entry->first.starts_with(start);) {
            if (const std::size_t slash = entry->first.find('/', start.size()); slash != std::string::npos) {
                const std::string name = entry->first.substr(start.size(), slash - start.size());
                if (!name.empty() && !name.starts_with('.')) {
                    names.push_back(name);
                }
                entry = entries_.lower_bound(start + name + static_cast<char>('/' + 1));
            } else {
                ++entry;
            }
        }
        std::ranges::sort(names, naturalLess);
        return names;
    }

private:
    fs::path file_;
    std::unique_ptr<zip_t, decltype(&zip_discard)> archive_{nullptr, zip_discard};
    std::map<std::string, zip_uint64_t> entries_;
    std::string top_;  ///< the store's folder in the archive, with its slash
    mutable std::mutex mutex_;
};

class WebStore final : public KeyedStore {
public:
    explicit WebStore(const std::string& address) : web_(address) {}

    fs::path root() const override { return web_.name(); }

    std::optional<std::vector<std::byte>> read(const fs::path& file, const FilePart& part) const override {
        std::optional<WebFolder::Reply> reply = web_.fetch(keyOf(file), part);
        if (!reply) {
            return std::nullopt;
        }
        newest_ = std::max(newest_.load(), reply->date);
        return std::move(reply->bytes);
    }

    std::optional<std::vector<std::string>> foldersIn(const fs::path& /*folder*/) const override {
        return std::nullopt;
    }
    std::string version() const override { return std::to_string(newest_); }
    std::size_t lanes() const override { return 8; }

private:
    WebFolder web_;
    mutable std::atomic<std::int64_t> newest_ = 0;
};

}  // namespace

std::shared_ptr<const KeyedStore> KeyedStore::inZip(const fs::path& file) {
    return std::make_shared<const ZipStore>(file);
}

std::shared_ptr<const KeyedStore> KeyedStore::atAddress(const std::string& address) {
    return std::make_shared<const WebStore>(address);
}

std::string KeyedStore::keyOf(const fs::path& file) const {
    std::string key = pathToUtf8(withoutTrailingSlash(file.lexically_relative(root()).lexically_normal()));
    std::ranges::replace(key, '\\', '/');
    return key == "." ? "" : key;
}

}  // namespace voxkiln::zarr
