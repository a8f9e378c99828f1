#include "core/device/verdict_files.h"

#include <algorithm>
#include <array>
#include <chrono>

#include "core/base/error.h"
#include "core/base/files.h"
#include "core/base/text.h"
#include "core/device/kernel_files.h"
#include "core/device/program_folder.h"
#include "core/device/quirks.h"

namespace voxkiln {
namespace {

namespace fs = std::filesystem;

/// If two processes disagree, the earlier of these wins.
constexpr std::array kVerdictKinds{Verdict::Kind::Wrong, Verdict::Kind::Unusable, Verdict::Kind::Right};
constexpr std::chrono::days kLifeOfUnusable{7};
constexpr std::uint64_t kLongestAccount = 1 << 16;

std::string extensionOf(Verdict::Kind kind) {
    return std::array{".right", ".wrong", ".unusable"}.at(static_cast<std::size_t>(kind));
}

std::optional<Verdict> verdictIn(const fs::path& file, Verdict::Kind kind) {
    std::error_code absent;
    const fs::file_time_type written = fs::last_write_time(file, absent);
    if (absent ||
        (kind == Verdict::Kind::Unusable && written < fs::file_time_type::clock::now() - kLifeOfUnusable)) {
        return {};
    }
    try {
        return Verdict{kind, kind == Verdict::Kind::Right ? "" : readTextFile(file, kLongestAccount)};
    } catch (const FileError&) {
        return {};
    }
}

}  // namespace

VerdictFiles::VerdictFiles(const DeviceInfo& device, fs::path folder)
    : folder_(std::move(folder)),
      prefix_(digest(compilerIdentity(device) + VOXKILN_VERSION + kernelFilesDigest()).substr(16) + "-") {}

fs::path VerdictFiles::fileOf(const std::string& key, Verdict::Kind kind) const {
    return folder_ / (prefix_ + digest(key) + extensionOf(kind));
}

std::optional<Verdict> VerdictFiles::find(const std::string& key) const {
    for (const Verdict::Kind kind : kVerdictKinds) {
        if (auto verdict = folder_.empty() ? std::nullopt : verdictIn(fileOf(key, kind), kind)) {
            return verdict;
        }
    }
    return {};
}

void VerdictFiles::keep(const std::string& key, const Verdict& verdict) const {
    if (folder_.empty()) {
        return;
    }
    forget(key);
    try {
        fs::create_directories(folder_);
        RandomAccessFile(fileOf(key, verdict.kind), RandomAccessFile::Mode::Write)
            .write(0, std::as_bytes(std::span(verdict.account)));
    } catch (const std::exception&) {
        return;
    }
}

void VerdictFiles::forget(const std::string& key) const {
    for (const Verdict::Kind kind : kVerdictKinds) {
        if (std::error_code ignored; !folder_.empty()) {
            fs::remove(fileOf(key, kind), ignored);
        }
    }
}

std::vector<std::string> VerdictFiles::setAside() const {
    std::vector<std::string> accounts;
    std::error_code failure;
    for (fs::directory_iterator entry(folder_, failure), end; entry != end; entry.increment(failure)) {
        const std::string name = pathToUtf8(entry->path().filename());
        for (const Verdict::Kind kind : {Verdict::Kind::Wrong, Verdict::Kind::Unusable}) {
            const bool isOfKind = name.starts_with(prefix_) && name.ends_with(extensionOf(kind));
            if (const auto verdict = isOfKind ? verdictIn(entry->path(), kind) : std::nullopt) {
                accounts.push_back(verdict->account);
            }
        }
    }
    std::ranges::sort(accounts);
    return accounts;
}

std::vector<std::string> kernelsSetAside(const DeviceInfo& device) {
    return VerdictFiles(device, userProgramFolder()).setAside();
}

}  // namespace voxkiln
