#include "core/device/program_builder.h"

#include "core/base/error.h"
#include "core/base/files.h"
#include "core/base/helper_process.h"
#include "core/base/text.h"
#include "core/device/compile_service.h"
#include "core/device/kernel_files.h"
#include "core/device/quirks.h"

namespace voxkiln {
namespace {

// Without -w, some drivers print their warnings on our standard error.
constexpr const char* kBuildOptions = "-cl-std=CL1.2 -w";
constexpr std::uint64_t kLargestBinary = 256 << 20;
constexpr double kLongestCompile = 600;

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

std::string binaryOf(const cl::Program& program) {
    const std::vector<unsigned char> binary = program.getInfo<CL_PROGRAM_BINARIES>().at(0);
    return {binary.begin(), binary.end()};
}

/// A binary is stored after its digest, because drivers may crash on a damaged one.
void saveBinary(const cl::Program& program, const std::filesystem::path& path) {
    try {
        const std::string binary = binaryOf(program);
        std::filesystem::create_directories(path.parent_path());
        writeFileAtomically(path, digest(binary) + binary);
    } catch (const std::exception&) {
        return;  // a cache that cannot be written only costs time
    }
}

/// Empty if it is missing or damaged.
std::string savedBinary(const std::filesystem::path& path) {
    try {
        const std::string file = readSmallFile(path, kLargestBinary);
        const std::string binary = file.substr(digest("").size());
        return file.starts_with(digest(binary)) ? binary : "";
    } catch (const std::exception&) {
        return {};
    }
}

}  // namespace

ProgramBuilder::ProgramBuilder(const OpenDevice& device, std::filesystem::path folder)
    : info_(device.info),
      device_(device.device),
      context_(device.context),
      prefersVectors_(device.prefersVectors),
      folder_(std::move(folder)) {}

std::string ProgramBuilder::preamble(const KernelSpec& spec) const {
    std::string text = "// " + spec.file + " " + spec.name + " " + digest(spec.options) + "\n";
    const auto define = [&](const std::string& name, const std::string& value) {
        text.append("#define ").append(name).append(" ").append(value).append("\n");
    };
    define("VECTORS", prefersVectors_ ? "1" : "0");
    define("GROUP_X", std::to_string(spec.group[kX]));
    define("GROUP_Y", std::to_string(spec.group[kY]));
    define("GROUP_Z", std::to_string(spec.group[kZ]));
    for (const auto& [name, value] : spec.defines) {
        define(name, value);
    }
    return text;
}

ProgramBuilder::Built ProgramBuilder::build(const KernelSpec& spec) const {
    return build(spec, false);
}

ProgramBuilder::Built ProgramBuilder::buildVariant(const KernelSpec& spec) const {
    return build(spec, spec.generate && compilesBestInHelper(info_));
}

ProgramBuilder::Built ProgramBuilder::build(const KernelSpec& spec, bool byHelper) const {
    std::string source = preamble(spec) + expanded("common.cl");
    for (const std::string& file : spec.includes) {
        source += expanded(file);
    }
    source += (spec.generate ? spec.generate() : "") + (spec.file.empty() ? "" : expanded(spec.file));
    const std::filesystem::path path =
        folder_ / (digest(join({source, kBuildOptions, compilerIdentity(info_)}, "\n")) + ".bin");
    if (const auto saved = fromBinary(folder_.empty() ? "" : savedBinary(path))) {
        return {{*saved, spec.name.c_str()}, true};
    }
    const std::optional<cl::Program> made = fromBinary(byHelper ? binaryFromHelper(source) : "");
    const cl::Program program = made ? *made : compile(spec, source);
    if (!folder_.empty()) {
        saveBinary(program, path);
    }
    return {{program, spec.name.c_str()}};
}

std::optional<cl::Program> ProgramBuilder::fromBinary(const std::string& binary) const {
    if (binary.empty()) {
        return {};
    }
    try {
        const cl::Program program(context_, {device_}, cl::Program::Binaries{{binary.begin(), binary.end()}});
        program.build(kBuildOptions);
        return program;
    } catch (const cl::Error&) {
        return {};
    }
}

/// Empty if there is no helper, or it cannot open the device or finds a fault in the source.
std::string ProgramBuilder::binaryFromHelper(const std::string& source) const {
    std::optional<HelperProcess> helper;
    try {
        helper.emplace();
    } catch (const Error&) {
        return {};
    }
    std::optional<std::string> binary =
        helper->ask({kCompileService, info_.id + "\n" + source, kLongestCompile});
    if (!binary) {
        throw DeviceError("the driver's compiler crashed");
    }
    return std::move(*binary);
}

cl::Program ProgramBuilder::compile(const KernelSpec& spec, const std::string& source) const {
    cl::Program program(context_, source);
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
            "the kernel " + quote(spec.name) + " does not build on " + info_.name +
            (spec.isUsersCode ? "; correct its code\n" : "; update the driver, or choose another device\n") +
            validUtf8(trim(program.getBuildInfo<CL_PROGRAM_BUILD_LOG>(device_))));
    }
    return program;
}

std::string serveCompiling(const std::string& request) {
    const std::size_t endOfId = request.find('\n');
    try {
        for (const DeviceInfo& device : discoverDevices().devices) {
            if (device.id == request.substr(0, endOfId)) {
                const cl::Program program(cl::Context(findDevice(device)), request.substr(endOfId + 1));
                program.build(kBuildOptions);
                return binaryOf(program);
            }
        }
    } catch (const std::exception&) {
        return {};  // the asker compiles it too, and so learns the cause
    }
    return {};
}

}  // namespace voxkiln
