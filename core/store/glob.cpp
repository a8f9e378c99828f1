#include "core/store/glob.h"

#include <algorithm>
#include <optional>
#include <tuple>
#include <utility>

#include "core/base/files.h"
#include "core/base/path_forms.h"
#include "core/base/text.h"

namespace voxkiln {
namespace {

namespace fs = std::filesystem;

/// Sorts as text in natural order: each number loses its leading zeros and is led by its length.
std::string naturalKey(std::string_view name) {
    constexpr std::string_view kDigits = "0123456789";
    std::string key;
    while (!name.empty()) {
        const std::size_t letters = std::min(name.find_first_of(kDigits), name.size());
        key += lowercase(name.substr(0, letters));
        name.remove_prefix(letters);
        std::string_view number = name.substr(0, name.find_first_not_of(kDigits));
        name.remove_prefix(number.size());
        if (!number.empty()) {
            number.remove_prefix(std::min(number.find_first_not_of('0'), number.size()));
            key.append(1, '0').append(1, static_cast<char>(number.size())).append(number);
        }
    }
    return key;
}

bool hasWildcard(const fs::path& path) {
    return pathToUtf8(path.relative_path()).find_first_of("*?[") != std::string::npos;
}

std::u32string foldedLetters(const fs::path& name) {
    return pathFromUtf8(lowercase(validUtf8(pathToUtf8(name)))).u32string();
}

/// The length of the first item of `pattern`, if that matches the letter; else 0.
std::size_t matchLetter(std::u32string_view pattern, char32_t letter) {
    const bool negated = pattern.starts_with(U"[!") || pattern.starts_with(U"[^");
    const std::size_t first = negated ? 2 : 1;
    const std::size_t close = pattern.find(U']', first + 1);
    if (pattern[0] != U'[' || close == std::u32string_view::npos) {
        return pattern[0] == U'?' || pattern[0] == letter ? 1 : 0;
    }
    bool found = false;
    for (std::size_t at = first; at < close; ++at) {
        const char32_t lowest = pattern[at];
        at += at + 2 < close && pattern[at + 1] == U'-' ? 2 : 0;
        found = found || (lowest <= letter && letter <= pattern[at]);
    }
    return found != negated ? close + 1 : 0;
}

bool matchesWildcards(std::u32string_view pattern, std::u32string_view name) {
    // What followed the last star, to be tried again one letter further on.
    std::optional<std::pair<std::u32string_view, std::u32string_view>> retry;
    while (!name.empty()) {
        if (pattern.starts_with(U'*')) {
            pattern.remove_prefix(1);
            retry.emplace(pattern, name);
        } else if (const std::size_t used = pattern.empty() ? 0 : matchLetter(pattern, name[0]); used > 0) {
            pattern.remove_prefix(used);
            name.remove_prefix(1);
        } else if (retry) {
            retry->second.remove_prefix(1);
            std::tie(pattern, name) = *retry;
        } else {
            return false;
        }
    }
    return pattern.find_first_not_of(U'*') == std::u32string_view::npos;
}

void addMatches(const fs::path& folder, const fs::path& part, std::vector<fs::path>& found) {
    std::error_code ignored;
    if (part == "**") {
        found.push_back(folder);
        for (const fs::path& entry : listFolder(folder)) {
            if (fs::is_directory(fs::symlink_status(entry, ignored))) {  // a link could lead in a circle
                addMatches(entry, part, found);
            }
        }
    } else if (fs::exists(folder / part, ignored)) {
        found.push_back(folder / part);
    } else if (hasWildcard(part)) {
        const std::u32string pattern = foldedLetters(part);
        for (const fs::path& entry : listFolder(folder)) {
            if (matchesWildcards(pattern, foldedLetters(entry.filename()))) {
                found.push_back(entry);
            }
        }
    }
}

}  // namespace

bool naturalLess(std::string_view a, std::string_view b) {
    return std::pair(naturalKey(a), a) < std::pair(naturalKey(b), b);
}

std::vector<fs::path> listFolder(const fs::path& folder) {
    std::vector<std::pair<std::string, fs::path>> keyed;
    std::error_code failure;
    for (fs::directory_iterator entry(folder.empty() ? "." : folder, failure), end; !failure && entry != end;
         entry.increment(failure)) {
        const fs::path name = entry->path().filename();
        if (!pathToUtf8(name).starts_with('.')) {
            keyed.emplace_back(naturalKey(pathToUtf8(name)), folder / name);
        }
    }
    std::ranges::sort(keyed);
    std::vector<fs::path> entries;
    entries.reserve(keyed.size());
    for (auto& [key, path] : keyed) {
        entries.push_back(std::move(path));
    }
    return entries;
}

bool isPattern(const fs::path& path) {
    // A folder may have brackets in its name, and a missing file within it is not a pattern.
    std::error_code ignored;
    fs::path start = rootOf(path);
    for (const fs::path& part : path.relative_path()) {
        start /= part;
        if (hasWildcard(part) && !fs::exists(start, ignored)) {
            return true;
        }
    }
    return false;
}

std::vector<fs::path> expandGlob(const fs::path& pattern) {
    std::vector<fs::path> found{rootOf(pattern)};
    for (const fs::path& part : pattern.relative_path()) {
        if (!part.empty()) {
            for (const fs::path& folder : std::exchange(found, {})) {
                addMatches(folder, part, found);
            }
        }
    }
    std::erase(found, fs::path());
    return found;
}

}  // namespace voxkiln
