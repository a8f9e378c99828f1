#include "core/base/path_forms.h"

namespace voxkiln {
namespace {

namespace fs = std::filesystem;

bool isUnrecognisedNetworkPath(const fs::path& path) {
    const auto separates = [&](std::size_t at) {
        return path.native()[at] == '/' || path.native()[at] == '\\';
    };
    return fs::path::preferred_separator != '/' && path.native().size() > 2 && separates(0) && separates(1) &&
           !separates(2) && !path.has_root_name();
}

}  // namespace

bool isAbsolute(const fs::path& path) {
    return path.is_absolute() || isUnrecognisedNetworkPath(path);
}

fs::path rootOf(const fs::path& path) {
    return isUnrecognisedNetworkPath(path) ? fs::path("\\\\") : path.root_path();
}

fs::path foundFrom(const fs::path& folder, const fs::path& path) {
    return isAbsolute(path) ? path : folder / path;
}

fs::path absoluteForm(const fs::path& path) {
    std::error_code ignored;
    return isAbsolute(path) ? path : fs::absolute(path, ignored);
}

fs::path normalForm(const fs::path& path) {
    return isUnrecognisedNetworkPath(path) ? rootOf(path) += path.relative_path().lexically_normal()
                                           : path.lexically_normal();
}

fs::path realForm(const fs::path& path) {
    const fs::path absolute = absoluteForm(path);
    if (isUnrecognisedNetworkPath(absolute)) {
        return normalForm(absolute);
    }
    std::error_code failure;
    const fs::path real = fs::weakly_canonical(absolute, failure);
    return failure ? absolute : real;
}

std::string withForwardSlashes(const fs::path& path) {
    const bool network = isUnrecognisedNetworkPath(path);
    const std::u8string text = (network ? path.relative_path() : path).generic_u8string();
    return (network ? "//" : "") + std::string(text.begin(), text.end());
}

}  // namespace voxkiln
