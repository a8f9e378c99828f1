#include "core/formats/parser_calls.h"

#include <memory>
#include <mutex>
#include <vector>

#include "core/formats/file_source.h"
#include "core/formats/open.h"

namespace voxkiln {
namespace {

namespace fs = std::filesystem;

/// The last byte of a reply. The rest is the answer or the message.
enum ReplyKind : char { kAnswered, kBadUsage, kOutsideFolder, kBadFile, kNoMemory };

/// Helpers that wait for the next call, because starting one takes longer than most calls.
class IdleHelpers {
public:
    /// Null if there is none.
    std::unique_ptr<HelperProcess> take() {
        const std::lock_guard lock(mutex_);
        std::erase_if(helpers_, [](const auto& helper) { return !helper->isOurs(); });
        if (helpers_.empty()) {
            return nullptr;
        }
        std::unique_ptr<HelperProcess> helper = std::move(helpers_.back());
        helpers_.pop_back();
        return helper;
    }

    void keep(std::unique_ptr<HelperProcess> helper) {
        constexpr std::size_t kMostIdle = 8;
        const std::lock_guard lock(mutex_);
        if (helpers_.size() < kMostIdle) {
            helpers_.push_back(std::move(helper));
        }
    }

    /// Never destroyed, because another thread may still read at exit. Helpers end when their parent does.
    static IdleHelpers& ofProcess() {
        static auto* const kIdle = new IdleHelpers;
        return *kIdle;
    }

private:
    std::mutex mutex_;
    std::vector<std::unique_ptr<HelperProcess>> helpers_;
};

/// Many times what a sound file of this size takes.
double secondsToParse(const fs::path& file, std::uint64_t bytesWanted) {
    constexpr double kLeast = 5;
    constexpr double kMostForMetadata = 300;
    constexpr double kBytesPerSecond = 1 << 20;
    std::error_code unknown;
    const auto size = static_cast<double>(fs::file_size(file, unknown));
    return kLeast + std::min(size / kBytesPerSecond, kMostForMetadata) +
           static_cast<double>(bytesWanted) / kBytesPerSecond;
}

std::string failureReply(const Error& error, ReplyKind kind) {
    const Problem& problem = error.problem();
    return parserAnswer({problem.cause, problem.remedy, problem.alternative}) + static_cast<char>(kind);
}

Problem problemIn(const std::string& reply) {
    const JsonValue fields = JsonValue::from_cbor(reply);
    return {fields.at(0), fields.at(1), fields.at(2)};
}

}  // namespace

ParserCalls::ParserCalls(std::string library, fs::path file)
    : library_(std::move(library)), file_(std::move(file)) {
    std::error_code gone;
    folder_ = fs::current_path(gone);
}

std::string ParserCalls::askForBytes(const std::string& service, const JsonValue& question) const {
    const HelperRequest request{service, parserAnswer({folder_, question}),
                                secondsToParse(absolute(file_), question.value("bytes", std::uint64_t{0}))};
    std::unique_ptr<HelperProcess> helper = IdleHelpers::ofProcess().take();
    std::optional<std::string> reply = helper ? helper->ask(request) : std::nullopt;
    // One that has read other files may have been killed meanwhile, or been hurt by them.
    if (!reply) {
        helper = std::make_unique<HelperProcess>();
        reply = helper->ask(request);
    }
    if (!reply || reply->empty()) {
        throw cannotRead(file_, "it is damaged: " + library_ + " crashed or got stuck on it");
    }
    const char kind = reply->back();
    reply->pop_back();
    switch (kind) {
        case kAnswered: IdleHelpers::ofProcess().keep(std::move(helper)); return std::move(*reply);
        case kBadUsage: throw UsageError(problemIn(*reply));
        case kOutsideFolder: throw OutsideFolderError(problemIn(*reply));
        case kNoMemory: throw cannotRead(file_, "it is damaged, or there is not enough RAM for " + library_);
        default: throw FileError(problemIn(*reply));
    }
}

std::vector<std::byte> ParserCalls::askForVoxels(const std::string& service, JsonValue question,
                                                 std::size_t bytes) const {
    question["bytes"] = bytes;
    const std::string answer = askForBytes(service, question);
    if (answer.size() != bytes) {
        throw cannotRead(file_, "it is damaged: its voxels do not decode to the size that it states");
    }
    const auto voxels = std::as_bytes(std::span(answer));
    return {voxels.begin(), voxels.end()};
}

std::string serveParserCall(const HelperRequest& request, const ParserService& service) {
    const JsonValue call = JsonValue::from_cbor(request.argument);
    std::error_code ignored;
    fs::current_path(call.at(0).get<fs::path>(), ignored);
    std::string reply;
    try {
        reply = service(call.at(1)) + static_cast<char>(kAnswered);
    } catch (const UsageError& error) {
        reply = failureReply(error, kBadUsage);
    } catch (const OutsideFolderError& error) {
        reply = failureReply(error, kOutsideFolder);
    } catch (const Error& error) {
        reply = failureReply(error, kBadFile);
    } catch (const std::bad_alloc&) {
        reply = std::string(1, kNoMemory);
    }
    // Or the folder could not be removed, nor its drive ejected.
    fs::current_path(fs::current_path(ignored).root_path(), ignored);
    return reply;
}

std::string parserAnswer(const JsonValue& answer) {
    std::string bytes;
    JsonValue::to_cbor(answer, bytes);
    return bytes;
}

}  // namespace voxkiln
