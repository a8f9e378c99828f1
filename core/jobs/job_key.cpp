#include "core/jobs/job_key.h"

#include <algorithm>
#include <set>

#include "core/base/files.h"
#include "core/base/platform_disk.h"
#include "core/base/text.h"
#include "core/formats/json.h"
#include "core/formats/open.h"
#include "core/formats/zarr/zarr.h"
#include "core/jobs/zarr_export.h"
#include "core/store/paths.h"

namespace voxkiln {
namespace {

namespace fs = std::filesystem;

constexpr std::uint64_t kLargestJobMark = 1024;

std::vector<const Source*> sourcesBehind(const Node& last) {
    std::vector<const Source*> sources;
    for (const Node* node : nodesBehind(last)) {
        if (node->source) {
            sources.push_back(node->source.get());
        }
    }
    return sources;
}

std::string sizeAndDate(const fs::path& file) {
    std::error_code ignored;
    return std::to_string(fs::file_size(file, ignored)) + " " +
           std::to_string(dateOfWriting(file, ignored).time_since_epoch().count());
}

/// A sum, because a folder lists its files in any order. A link to a folder is followed once, and only if its
/// name is one that leads to chunks.
std::uint64_t sumOverFilesIn(const fs::path& folder) {
    std::uint64_t sum = 0;
    std::set<fs::path> followed;
    std::error_code failure;
    constexpr auto kOptions =
        fs::directory_options::follow_directory_symlink | fs::directory_options::skip_permission_denied;
    for (fs::recursive_directory_iterator entry(folder, kOptions, failure), end; entry != end;
         entry.increment(failure)) {
        std::error_code ignored;
        const std::string name = pathToUtf8(entry->path().lexically_relative(folder));
        std::string state;
        if (entry->is_regular_file(ignored)) {
            state = sizeAndDate(entry->path());
        } else if (entry->is_symlink(ignored)) {
            const fs::path target = fs::canonical(entry->path(), ignored);
            state = pathToUtf8(target);
            if (name.find_first_not_of("c0123456789/\\") != std::string::npos ||
                !followed.insert(target).second) {
                entry.disable_recursion_pending();
            }
        }
        if (!state.empty()) {
            const std::string bits = digest(join({name, state}, " "));
            sum += std::stoull(bits.substr(0, 16), nullptr, 16) ^ std::stoull(bits.substr(16), nullptr, 16);
        }
    }
    return sum;
}

std::string stateOfFolders(const std::vector<fs::path>& files) {
    std::string state;
    for (const fs::path& folder : files) {
        // Where a reader names what it reads within a folder, the rest of that does not matter.
        const auto isWithin = [&](const fs::path& other) { return isInside(other, folder); };
        if (std::error_code ignored;
            fs::is_directory(folder, ignored) && std::ranges::none_of(files, isWithin)) {
            state += " " + std::to_string(sumOverFilesIn(folder));
        }
    }
    return state;
}

fs::path markBeside(const fs::path& output) {
    return output.parent_path() / pathFromUtf8("." + pathToUtf8(output.filename()) + ".voxkiln-job");
}

/// The key of the job that has made `output`, as far as it is still whole; else empty.
std::string recordedJob(const fs::path& output) {
    try {
        const std::shared_ptr<const Source> source = openSource(output);
        return isZarrStore(output) && !zarr::isWholeExport(output, *source)
                   ? ""
                   : textMember(parseJson(source->origin().provenance), "job");
    } catch (const Error&) {
        return "";
    }
}

std::string markedJob(const fs::path& output) {
    const fs::path mark = markBeside(output);
    if (std::error_code ignored; fs::file_size(mark, ignored) > kLargestJobMark) {
        return "";
    }
    const std::string text = readSmallFile(mark, kLargestJobMark);
    return text.ends_with(" " + sizeAndDate(output)) ? text.substr(0, text.find(' ')) : "";
}

}  // namespace

std::vector<fs::path> filesReadFor(const Node& node) {
    std::vector<fs::path> files;
    for (const Source* source : sourcesBehind(node)) {
        std::ranges::move(source->origin().files, std::back_inserter(files));
    }
    return files;
}

std::string jobKey(const Node& node, const ExportRequest& request) {
    const Box box = request.box.value_or(Box::of(node.info.shape));
    std::vector<std::string> facts{VOXKILN_VERSION, node.key, formatBox(box.space),
                                   request.compress ? "small" : "", request.sharded ? "sharded" : ""};
    for (const std::int64_t bound : {box.t.begin, box.t.end, box.c.begin, box.c.end}) {
        facts.push_back(std::to_string(bound));
    }
    for (const Source* source : sourcesBehind(node)) {
        facts.push_back(source->identity() + stateOfFolders(source->origin().files));
    }
    return digest(join(facts, "\n"));
}

bool isResultOfJob(const fs::path& output, const std::string& key) {
    std::error_code ignored;
    return fs::exists(output, ignored) && (markedJob(output) == key || recordedJob(output) == key);
}

bool isResultOfAnyJob(const fs::path& output) {
    return !markedJob(output).empty() || !recordedJob(output).empty();
}

void markResultOfJob(const fs::path& output, const std::string& key) {
    if (!isZarrStore(output) && recordedJob(output) != key) {
        writeFileAtomically(markBeside(output), key + " " + sizeAndDate(output));
    }
}

}  // namespace voxkiln
