#include "core/jobs/batch_names.h"

#include <algorithm>
#include <map>
#include <set>

#include "core/base/files.h"
#include "core/base/path_forms.h"
#include "core/base/text.h"
#include "core/formats/formats.h"
#include "core/formats/open.h"
#include "core/store/paths.h"

namespace voxkiln {
namespace {

namespace fs = std::filesystem;

/// The longest that fits, or none.
std::string extensionAmong(const std::vector<FileFormat>& formats, const fs::path& path) {
    std::string longest;
    for (const FileFormat& format : formats) {
        for (const std::string& extension : format.extensions) {
            longest =
                extension.size() > longest.size() && hasExtension(path, extension) ? extension : longest;
        }
    }
    return longest;
}

/// The indices of each set of two or more equal names.
std::vector<std::vector<std::size_t>> namesakesAmong(const std::vector<std::string>& names) {
    std::map<std::string, std::vector<std::size_t>> byName;
    for (std::size_t index = 0; index < names.size(); ++index) {
        byName[lowercase(names[index])].push_back(index);
    }
    std::vector<std::vector<std::size_t>> sets;
    for (auto& [name, indices] : byName) {
        if (indices.size() > 1) {
            sets.push_back(std::move(indices));
        }
    }
    return sets;
}

void putFoldersInFront(const std::vector<fs::path>& paths, const std::vector<std::size_t>& namesakes,
                       std::vector<std::string>& stems) {
    const fs::path first = paths[namesakes.front()].parent_path();
    std::ptrdiff_t shared = std::distance(first.begin(), first.end());
    for (const std::size_t index : namesakes) {
        const fs::path folder = paths[index].parent_path();
        const auto differing = std::mismatch(first.begin(), first.end(), folder.begin(), folder.end()).first;
        shared = std::min(shared, std::distance(first.begin(), differing));
    }
    for (const std::size_t index : namesakes) {
        const fs::path folder = paths[index].parent_path();
        std::string prefix;
        for (auto part = std::next(folder.begin(), shared); part != folder.end(); ++part) {
            prefix += part->has_root_path() ? "" : pathToUtf8(*part) + "_";
        }
        stems[index].insert(0, prefix);
    }
}

}  // namespace

std::string keptExtension(const fs::path& input) {
    const fs::path path = withoutTrailingSlash(input);
    const std::string written = extensionAmong(writableFormats(), path);
    return !written.empty() && written == extensionAmong(readableFormats(), path) ? written : ".ome.tif";
}

std::vector<std::string> outputStems(const std::vector<fs::path>& inputs) {
    const std::vector<FileFormat> formats = readableFormats();
    std::vector<fs::path> paths;
    std::vector<std::string> stems;
    std::vector<std::string> endings;
    for (const fs::path& input : inputs) {
        paths.push_back(withoutTrailingSlash(normalForm(absoluteForm(input))));
        const std::string name = pathToUtf8(paths.back().filename());
        endings.push_back(extensionAmong(formats, paths.back()));
        stems.push_back(name.substr(0, name.size() - endings.back().size()));
        std::ranges::replace(endings.back(), '.', '_');
    }
    for (const std::vector<std::size_t>& namesakes : namesakesAmong(stems)) {
        putFoldersInFront(paths, namesakes, stems);
    }
    for (const std::vector<std::size_t>& namesakes : namesakesAmong(stems)) {
        for (const std::size_t index : namesakes) {
            stems[index] += endings[index];
        }
    }
    std::set<std::string> taken;
    for (std::string& stem : stems) {
        const std::string plain = stem;
        for (int number = 2; !taken.insert(lowercase(stem)).second; ++number) {
            stem = plain + "_" + std::to_string(number);
        }
    }
    return stems;
}

}  // namespace voxkiln
