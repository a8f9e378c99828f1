#include "core/io/job_key.h"

#include <algorithm>
#include <set>

#include "core/base/files.h"
#include "core/base/text.h"
#include "core/io/json.h"
#include "core/io/open.h"
#include "core/io/paths.h"

namespace voxkiln {
namespace {

namespace fs = std::filesystem;

constexpr std::uint64_t kLargestJobMark = 1024;

void collectSourceNodes(const Node& node, std::set<const Node*>& seen, std::vector<const Source*>& sources) {
    if (!seen.insert(&node).second) {
        return;
    }
    if (node.source) {
        sources.push_back(node.source.get());
    }
    for (const Node::Channel& channel : node.channels) {
        for (const std::shared_ptr<const Node>& input : channel.inputs) {
            collectSourceNodes(*input, seen, sources);
        }
    }
}

std::vector<const Source*> sourcesBehind(const Node& node) {
    std::set<const Node*> seen;
    std::vector<const Source*> sources;
    collectSourceNodes(node, seen, sources);
    return sources;
}

std::string sizeAndDate(const fs::path& file) {
    std::error_code ignored;
    return std::to_string(fs::file_size(file, ignored)) + " " +
           std::to_string(fs::last_write_time(file, ignored).time_since_epoch().count());
}

/// A sum, because a folder lists its files in any order.
std::uint64_t sumOverFilesIn(const fs::path& folder) {
    std::uint64_t sum = 0;
    std::error_code failure;
    for (fs::recursive_directory_iterator entry(folder, failure), end; entry != end;
         entry.increment(failure)) {
        if (std::error_code ignored; entry->is_regular_file(ignored)) {
            const std::string name = pathToUtf8(entry->path().lexically_relative(folder));
            const std::string bits = digest(name + " " + sizeAndDate(entry->path()));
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

bool recordsJob(const fs::path& output, const std::string& key) {
    try {
        return textMember(parseJson(openSource(output)->origin().provenance), "job") == key;
    } catch (const Error&) {
        return false;
    }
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
                                   request.compress ? "small" : ""};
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
    const fs::path mark = markBeside(output);
    if (fs::file_size(mark, ignored) <= kLargestJobMark &&
        readSmallFile(mark, kLargestJobMark) == key + " " + sizeAndDate(output)) {
        return true;
    }
    return fs::exists(output, ignored) && recordsJob(output, key);
}

void markResultOfJob(const fs::path& output, const std::string& key) {
    if (!recordsJob(output, key)) {
        writeFileAtomically(markBeside(output), key + " " + sizeAndDate(output));
    }
}

}  // namespace voxkiln
