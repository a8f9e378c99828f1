#include "core/device/program_cache.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/base/files.h"
#include "core/base/text.h"
#include "core/device/kernel_files.h"

namespace voxkiln {
namespace {

// Without -w, some drivers print their warnings on our standard error.
constexpr const char* kBuildOptions = "-cl-std=CL1.2 -w";
constexpr std::uint64_t kLargestBinary = 256 << 20;

/// A kernel file with its #include lines replaced, because a driver cannot see embedded files.
std::string expanded(std::string_view name) {
    constexpr std::string_view kInclude = "#include \"";
    std::string text(kernelFile(name));
    if (text.empty()) {
        throw DeviceError("this build has no kernel file " + quote(name));
    }
    for (auto start = text.find(kInclude); start != std::string::npos; start = text.find(kInclude, start)) {
        const auto nameStart = start + kInclude.size();
        const auto nameEnd = text.find('"', nameStart);
        text.replace(start, nameEnd + 1 - start, expanded(text.substr(nameStart, nameEnd - nameStart)));
    }
    return text;
}

bool isDone(const std::shared_future<cl::Kernel>& future) {
    return future.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
}

/// A binary is stored after its digest, because drivers may crash on a damaged one.
void save(const cl::Program& program, const std::filesystem::path& path) {
    try {
        const std::vector<unsigned char> binary = program.getInfo<CL_PROGRAM_BINARIES>().at(0);
        const std::string bytes(binary.begin(), binary.end());
        std::filesystem::create_directories(path.parent_path());
        writeFileAtomically(path, digest(bytes) + bytes);
    } catch (const std::exception&) {
        return;  // a cache that cannot be written only costs time
    }
}

}  // namespace

std::string ProgramCache::preamble(const KernelSpec& spec) const {
    std::string text = "// " + spec.file + " " + spec.name + " " + digest(spec.options) + "\n";
    const auto define = [&](const std::string& name, const std::string& value) {
        text.append("#define ").append(name).append(" ").append(value).append("\n");
    };
    define("VECTORS", device_.prefersVectors ? "1" : "0");
    define("GROUP_X", std::to_string(spec.group[kX]));
    define("GROUP_Y", std::to_string(spec.group[kY]));
    define("GROUP_Z", std::to_string(spec.group[kZ]));
    for (const auto& [name, value] : spec.defines) {
        define(name, value);
    }
    return text;
}

std::shared_future<cl::Kernel>& ProgramCache::use(const std::string& key) {
    Loaded& loaded = kernels_[key];
    loaded.lastUse = ++uses_;
    if (kernels_.size() > std::max<std::size_t>(mostLoaded_, 1)) {
        // A queued launch holds on to its kernel, and `background_` to a build that is under way.
        kernels_.erase(
            std::ranges::min_element(kernels_, {}, [](const auto& entry) { return entry.second.lastUse; }));
    }
    return loaded.kernel;
}

cl::Kernel ProgramCache::get(const KernelSpec& spec) {
    const std::string key = preamble(spec);
    std::shared_future<cl::Kernel>& kernel = use(key);
    if (!kernel.valid()) {
        kernel = std::async(std::launch::deferred, [this, spec] { return build(spec); });
    }
    awaited_ += isDone(kernel) ? 0 : 1;
    try {
        return kernel.get();
    } catch (...) {
        kernels_.erase(key);  // the cause may pass, as a lack of memory does
        throw;
    }
}

bool ProgramCache::isReady(const KernelSpec& spec) const {
    const auto found = kernels_.find(preamble(spec));
    return found != kernels_.end() && isDone(found->second.kernel);
}

void ProgramCache::buildInBackground(const KernelSpec& spec) {
    const std::string key = preamble(spec);
    if (!kernels_.contains(key) && (!background_.valid() || isDone(background_))) {
        background_ = std::async(std::launch::async, [this, spec] { return build(spec); });
        use(key) = background_;
    }
}

cl::Kernel ProgramCache::build(const KernelSpec& spec) {
    std::string source = preamble(spec) + expanded("common.cl");
    for (const std::string& file : spec.includes) {
        source += expanded(file);
    }
    source += (spec.generate ? spec.generate() : "") + (spec.file.empty() ? "" : expanded(spec.file));
    const DeviceInfo& info = device_.info;
    const std::filesystem::path path =
        folder_ /
        (digest(join({source, kBuildOptions, info.id, info.driverVersion, info.openclVersion}, "\n")) +
         ".bin");
    if (const auto program = folder_.empty() ? std::nullopt : load(path)) {
        ++loadedFromDisk_;
        return {*program, spec.name.c_str()};
    }
    const cl::Program program = compile(spec, source);
    ++compiled_;
    if (!folder_.empty()) {
        save(program, path);
    }
    return {program, spec.name.c_str()};
}

std::optional<cl::Program> ProgramCache::load(const std::filesystem::path& path) const {
    try {
        const std::string file = readSmallFile(path, kLargestBinary);
        const std::string binary = file.substr(digest("").size());
        if (!file.starts_with(digest(binary))) {
            return {};
        }
        const cl::Program program(device_.context, {device_.device},
                                  cl::Program::Binaries{{binary.begin(), binary.end()}});
        program.build(kBuildOptions);
        return program;
    } catch (const std::exception&) {
        return {};  // missing, cut short or refused by the driver: compile the source
    }
}

cl::Program ProgramCache::compile(const KernelSpec& spec, const std::string& source) const {
    cl::Program program(device_.context, source);
    try {
        program.build((std::string(kBuildOptions) + " " + spec.options).c_str());
    } catch (const cl::Error& error) {
        if (error.err() == CL_INVALID_BUILD_OPTIONS) {
            throw DeviceError("the compiler does not accept the options " + quote(spec.options));
        }
        if (error.err() != CL_BUILD_PROGRAM_FAILURE) {
            throw;
        }
        throw DeviceError(
            "the kernel " + quote(spec.name) + " does not build on " + device_.info.name +
            (spec.isUsersCode ? "; correct its code\n" : "; update the driver, or choose another device\n") +
            validUtf8(trim(program.getBuildInfo<CL_PROGRAM_BUILD_LOG>(device_.device))));
    }
    return program;
}

}  // namespace voxkiln
