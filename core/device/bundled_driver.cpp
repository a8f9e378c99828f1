#include "core/device/bundled_driver.h"

#include "core/base/files.h"
#include "core/base/platform.h"
#include "core/base/platform_process.h"
#include "core/base/text.h"
#include "core/device/opencl.h"

namespace voxkiln {

namespace {

/// Empty, unless this program is part of the download.
std::filesystem::path bundledDriverFolder() {
    std::error_code missing;
    return std::filesystem::canonical(codeFolder() / "../lib/cpu-driver", missing);
}

/// Asks as a loader would. Every object of a driver points to its functions, so any loader can then use it.
std::vector<cl_platform_id> platformsOfDriver(const std::filesystem::path& driver) {
    const auto functionNamed =
        reinterpret_cast<void* (*)(const char*)>(functionOfLibrary(driver, "clGetExtensionFunctionAddress"));
    const auto list = reinterpret_cast<clIcdGetPlatformIDsKHR_fn>(
        functionNamed != nullptr ? functionNamed("clIcdGetPlatformIDsKHR") : nullptr);
    cl_uint count = 0;
    if (list == nullptr || list(0, nullptr, &count) != CL_SUCCESS) {
        return {};
    }
    std::vector<cl_platform_id> platforms(count);
    return list(count, platforms.data(), nullptr) == CL_SUCCESS ? platforms : std::vector<cl_platform_id>{};
}

}  // namespace

void prepareBundledDriver() {
    if (const std::filesystem::path folder = bundledDriverFolder(); !folder.empty()) {
        setEnvironmentVariable("COMPILER_PATH", pathToUtf8(folder));
    }
}

std::vector<cl_platform_id> platformsThatTheBundledLoaderMisses() {
    const std::optional<std::string> named = environmentVariable("OCL_ICD_FILENAMES");
    std::vector<cl_platform_id> platforms;
    if (named && !bundledDriverFolder().empty()) {
        for (const std::string& driver : split(*named, ':')) {
            const std::vector<cl_platform_id> own = platformsOfDriver(driver);
            platforms.insert(platforms.end(), own.begin(), own.end());
        }
    }
    return platforms;
}

std::vector<cl_platform_id> bundledPlatforms() {
    const std::filesystem::path folder = bundledDriverFolder();
    return folder.empty() ? std::vector<cl_platform_id>{} : platformsOfDriver(folder / "libpocl.so.2");
}

}  // namespace voxkiln
