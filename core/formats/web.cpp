#include "core/formats/web.h"

#include <curl/curl.h>

#include <algorithm>
#include <span>
#include <thread>

#include "core/base/files.h"
#include "core/base/text.h"
#include "core/store/paths.h"

namespace voxkiln {
namespace {

constexpr long kSecondsToConnect = 10;
constexpr long kSecondsOfSilence = 15;
constexpr int kAttempts = 4;
constexpr std::chrono::milliseconds kFirstPause{200};

using CurlText = std::unique_ptr<char, decltype(&curl_free)>;

/// One attempt.
struct Transfer {
    CURL* handle;
    FilePart part;
    std::vector<std::byte> bytes;
    std::uint64_t passed = 0;
    bool hasEnough = false;

    long status() const {
        long code = 0;
        curl_easy_getinfo(handle, CURLINFO_RESPONSE_CODE, &code);
        return code;
    }

    /// A server that knows no ranges sends the whole file, of which only the part is kept.
    static std::size_t receive(char* data, std::size_t /*one*/, std::size_t count, void* self) noexcept {
        auto& [handle, part, bytes, passed, hasEnough] = *static_cast<Transfer*>(self);
        const bool isWholeFile = static_cast<Transfer*>(self)->status() == 200;
        const std::uint64_t skipped =
            isWholeFile && part.offset > passed ? std::min<std::uint64_t>(part.offset - passed, count) : 0;
        const std::span<const std::byte> piece = std::as_bytes(std::span(data, count)).subspan(skipped);
        passed += count;
        try {
            bytes.insert(bytes.end(), piece.begin(), piece.end());
        } catch (const std::bad_alloc&) {
            return 0;
        }
        if (part.kind == FilePart::Last && isWholeFile) {
            bytes.erase(bytes.begin(), bytes.end() - static_cast<std::ptrdiff_t>(bytes.size() > 2 * part.size
                                                                                     ? part.size
                                                                                     : bytes.size()));
            return count;
        }
        hasEnough = bytes.size() > part.size;
        return hasEnough ? 0 : count;
    }

    CURLcode perform(const std::string& address) {
        const std::string range =
            part.kind == FilePart::Last
                ? "-" + std::to_string(part.size)
                : std::to_string(part.offset) + "-" + std::to_string(part.offset + part.size - 1);
        curl_easy_setopt(handle, CURLOPT_URL, address.c_str());
        curl_easy_setopt(handle, CURLOPT_RANGE, part.kind == FilePart::Whole ? nullptr : range.c_str());
        curl_easy_setopt(handle, CURLOPT_ACCEPT_ENCODING, part.kind == FilePart::Whole ? "" : nullptr);
        curl_easy_setopt(handle, CURLOPT_WRITEFUNCTION, receive);
        curl_easy_setopt(handle, CURLOPT_WRITEDATA, this);
        const CURLcode outcome = curl_easy_perform(handle);
        return hasEnough ? CURLE_OK : outcome;
    }
};

CURL* newCurlHandle() {
    static const CURLcode kStarted = curl_global_init(CURL_GLOBAL_DEFAULT);
    CURL* handle = kStarted == CURLE_OK ? curl_easy_init() : nullptr;
    if (handle == nullptr) {
        throw FileError("libcurl does not start, so no address can be read");
    }
    curl_easy_setopt(handle, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(handle, CURLOPT_USERAGENT, "Voxkiln/" VOXKILN_VERSION);
    curl_easy_setopt(handle, CURLOPT_FILETIME, 1L);
    curl_easy_setopt(handle, CURLOPT_CONNECTTIMEOUT, kSecondsToConnect);
    curl_easy_setopt(handle, CURLOPT_LOW_SPEED_LIMIT, 100L);
    curl_easy_setopt(handle, CURLOPT_LOW_SPEED_TIME, kSecondsOfSilence);
    return handle;
}

bool mayPass(CURLcode outcome, long status) {
    return outcome == CURLE_OK ? status == 408 || status == 429 || status >= 500
                               : outcome != CURLE_URL_MALFORMAT && outcome != CURLE_PEER_FAILED_VERIFICATION;
}

}  // namespace

bool isAddress(const std::filesystem::path& path) {
    const std::string start = lowercase(pathToUtf8(path).substr(0, 8));
    return start.starts_with("http://") || start.starts_with("https://");
}

std::filesystem::path withoutSecrets(const std::filesystem::path& path) {
    return isAddress(path) ? WebFolder(pathToUtf8(path)).name() : path;
}

std::string percentDecoded(const std::string& text) {
    int size = 0;
    const CurlText plain(curl_easy_unescape(nullptr, text.c_str(), 0, &size), curl_free);
    return plain ? std::string(plain.get(), size) : text;
}

WebFolder::WebFolder(const std::string& address) {
    const std::string sent = address.substr(0, address.find('#'));
    base_ = sent.substr(0, sent.find('?'));
    query_ = sent.substr(base_.size());
    for (const std::string end : {"/zarr.json", "/.zattrs", "/.zgroup", "/.zarray", "/"}) {
        base_.resize(base_.size() - (base_.ends_with(end) ? end.size() : 0));
    }
    for (std::size_t space = base_.find(' '); space != std::string::npos; space = base_.find(' ', space)) {
        base_.replace(space, 1, "%20");
    }
    const std::size_t host = std::min(base_.find("//") + 2, base_.size());
    const std::size_t user = base_.rfind('@', base_.find('/', host));
    name_ = pathFromUtf8(user == std::string::npos ? base_ : base_.substr(0, host) + base_.substr(user + 1));
}

WebFolder::~WebFolder() {
    std::ranges::for_each(idleHandles_, curl_easy_cleanup);
}

std::optional<WebFolder::Reply> WebFolder::fetch(const std::string& key, const FilePart& part) const {
    const auto keep = [this](CURL* used) {
        const std::lock_guard lock(mutex_);
        idleHandles_.push_back(used);
    };
    std::unique_lock lock(mutex_);
    if (idleHandles_.empty()) {
        idleHandles_.push_back(newCurlHandle());
    }
    const std::unique_ptr<CURL, decltype(keep)> handle(idleHandles_.back(), keep);
    idleHandles_.pop_back();
    lock.unlock();

    std::string address = base_;
    for (const std::string& piece : split(key, '/')) {
        address.append("/").append(
            CurlText(curl_easy_escape(handle.get(), piece.c_str(), 0), curl_free).get());
    }
    address += query_;
    Transfer transfer{handle.get(), part};
    CURLcode outcome = transfer.perform(address);
    for (int attempt = 1; attempt < kAttempts && mayPass(outcome, transfer.status()); ++attempt) {
        std::this_thread::sleep_for(kFirstPause * (1 << (attempt - 1)));
        transfer = {handle.get(), part};
        outcome = transfer.perform(address);
    }
    const std::filesystem::path file = name_ / pathFromUtf8(key);
    const long status = transfer.status();
    if (outcome != CURLE_OK) {
        throw cannotRead(file, "the request failed: " + quote(curl_easy_strerror(outcome)));
    }
    if (status == 404 || status == 410) {
        return std::nullopt;
    }
    if (char* other = nullptr;
        curl_easy_getinfo(handle.get(), CURLINFO_REDIRECT_URL, &other) == CURLE_OK && other != nullptr) {
        throw cannotRead(
            file, "the server refers to " + quote(other) + "; if you trust that, open the store there");
    }
    if (status == 401 || status == 403) {
        throw RefusedByServer(
            cannotRead(file, "the server refuses access (" + std::to_string(status) + ")").what());
    }
    if (status != 200 && (status != 206 || part.kind == FilePart::Whole)) {
        throw cannotRead(file, "the server answers with the error " + std::to_string(status));
    }
    std::vector<std::byte>& bytes = transfer.bytes;
    if (bytes.size() > part.size && part.kind == FilePart::Whole) {
        throw cannotRead(file, "it is larger than " + formatBytes(part.size));
    }
    const auto kept = static_cast<std::ptrdiff_t>(std::min<std::uint64_t>(bytes.size(), part.size));
    part.kind == FilePart::Last ? bytes.erase(bytes.begin(), bytes.end() - kept)
                                : bytes.erase(bytes.begin() + kept, bytes.end());
    curl_off_t date = 0;
    curl_easy_getinfo(handle.get(), CURLINFO_FILETIME_T, &date);
    return Reply{std::move(bytes), date};
}

}  // namespace voxkiln
