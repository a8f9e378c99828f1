#include <algorithm>
#include <map>

#include "core/base/error.h"
#include "core/base/platform_guest.h"
#include "core/base/platform_process.h"
#include "core/base/text.h"
#include "core/device/bundled_driver.h"
#include "core/device/opencl.h"

namespace voxkiln {
namespace {

std::vector<cl::Device> devicesOf(const cl::Platform& platform) {
    std::vector<cl::Device> devices;
    try {
        platform.getDevices(CL_DEVICE_TYPE_ALL, &devices);
    } catch (const cl::Error&) {
        devices.clear();  // a driver whose hardware is gone must not hide the others
    }
    return devices;
}

std::vector<cl::Platform> allPlatforms() {
    // Some loaders and drivers fail when two threads make the first call at once.
    static const std::vector<cl::Platform> platforms = [] {
        // Khronos' loader cuts these at their first colon, so a child process would find only one driver.
        const KeptVariable drivers("OCL_ICD_FILENAMES");
        const KeptVariable layers("OPENCL_LAYERS");
        std::vector<cl::Platform> found;
#ifdef _WIN32
        // The loader comes with a driver there, and a call without it would end the program.
        if (functionOfLibrary("OpenCL.dll", "clGetPlatformIDs") == nullptr) {
            return found;
        }
#endif
        try {
            cl::Platform::get(&found);
        } catch (const cl::Error&) {
            found.clear();  // the loader reports "no driver" as an error
        }
        const auto add = [&](const std::vector<cl_platform_id>& more) {
            for (cl_platform_id id : more) {
                if (std::ranges::none_of(found, [&](const cl::Platform& known) { return known() == id; })) {
                    found.emplace_back(id);
                }
            }
            // Asks every driver, and not just up to the first device, while no other thread can.
            return std::ranges::count_if(
                found, [](const cl::Platform& platform) { return !devicesOf(platform).empty(); });
        };
        if (add(platformsThatTheBundledLoaderMisses()) == 0) {
            add(bundledPlatforms());
        }
        return found;
    }();
    return platforms;
}

std::string cleaned(const std::string& driverText) {
    return validUtf8(trim(std::string_view(driverText).substr(0, driverText.find('\0'))));
}

std::string whyUnusable(const cl::Device& device) {
    if (device.getInfo<CL_DEVICE_AVAILABLE>() == CL_FALSE) {
        return "the driver reports it as unavailable";
    }
    if (device.getInfo<CL_DEVICE_COMPILER_AVAILABLE>() == CL_FALSE) {
        return "its driver has no kernel compiler";
    }
    const std::string language = device.getInfo<CL_DEVICE_OPENCL_C_VERSION>();
    if (language.starts_with("OpenCL C 1.0") || language.starts_with("OpenCL C 1.1")) {
        return "its driver is older than OpenCL 1.2";
    }
    return {};
}

void describe(const cl::Device& device, DeviceInfo& info) {
    info.name = cleaned(device.getInfo<CL_DEVICE_NAME>());
    info.vendor = cleaned(device.getInfo<CL_DEVICE_VENDOR>());
    info.driverVersion = cleaned(device.getInfo<CL_DRIVER_VERSION>());
    info.openclVersion = cleaned(device.getInfo<CL_DEVICE_VERSION>());
    const cl_device_type type = device.getInfo<CL_DEVICE_TYPE>();
    info.kind = (type & CL_DEVICE_TYPE_GPU) != 0   ? DeviceKind::Gpu
                : (type & CL_DEVICE_TYPE_CPU) != 0 ? DeviceKind::Cpu
                                                   : DeviceKind::Other;
    info.unusableBecause = whyUnusable(device);
    info.memoryBytes = device.getInfo<CL_DEVICE_GLOBAL_MEM_SIZE>();
    info.largestAllocation = device.getInfo<CL_DEVICE_MAX_MEM_ALLOC_SIZE>();
    info.localMemoryBytes = device.getInfo<CL_DEVICE_LOCAL_MEM_SIZE>();
    info.largestWorkGroup = device.getInfo<CL_DEVICE_MAX_WORK_GROUP_SIZE>();
    info.computeUnits = device.getInfo<CL_DEVICE_MAX_COMPUTE_UNITS>();
    info.clockMHz = device.getInfo<CL_DEVICE_MAX_CLOCK_FREQUENCY>();
    cl_bool unified = CL_FALSE;
    device.getInfo(CL_DEVICE_HOST_UNIFIED_MEMORY, &unified);
    info.sharesHostMemory = unified == CL_TRUE || info.kind == DeviceKind::Cpu;
    info.hasDoubles = device.getInfo<CL_DEVICE_EXTENSIONS>().find("cl_khr_fp64") != std::string::npos;
    info.hasImages = device.getInfo<CL_DEVICE_IMAGE_SUPPORT>() == CL_TRUE;
    if (info.hasImages) {
        info.largestImage3d = std::min({device.getInfo<CL_DEVICE_IMAGE3D_MAX_WIDTH>(),
                                        device.getInfo<CL_DEVICE_IMAGE3D_MAX_HEIGHT>(),
                                        device.getInfo<CL_DEVICE_IMAGE3D_MAX_DEPTH>()});
    }
}

std::string nameOrCode(const std::map<cl_uint, std::string>& names, cl_uint code) {
    const auto found = names.find(code);
    return found != names.end() ? found->second : "code " + std::to_string(code);
}

}  // namespace

std::string deviceKindName(DeviceKind kind) {
    return kind == DeviceKind::Gpu ? "GPU" : kind == DeviceKind::Cpu ? "CPU" : "accelerator";
}

DeviceList discoverDevices() {
    DeviceList list;
    std::map<std::string, int> namesakes;
    for (const cl::Platform& platform : allPlatforms()) {
        PlatformInfo& platformInfo = list.platforms.emplace_back();
        try {
            platformInfo = {cleaned(platform.getInfo<CL_PLATFORM_NAME>()),
                            cleaned(platform.getInfo<CL_PLATFORM_VENDOR>()),
                            cleaned(platform.getInfo<CL_PLATFORM_VERSION>())};
        } catch (const cl::Error&) {
            platformInfo.name = "a driver that does not answer";
        }
        int indexInPlatform = 0;
        for (const cl::Device& device : devicesOf(platform)) {
            DeviceInfo info{.number = static_cast<int>(list.devices.size()),
                            .platform = static_cast<int>(list.platforms.size()) - 1,
                            .indexInPlatform = indexInPlatform++};
            try {
                describe(device, info);
            } catch (const cl::Error&) {
                info.unusableBecause = "its driver does not describe it";
            }
            info.id = platformInfo.name + " / " + info.name;
            if (const int count = ++namesakes[info.id]; count > 1) {
                info.id += " #" + std::to_string(count);
            }
            list.devices.push_back(info);
        }
    }
    return list;
}

cl::Device findDevice(const DeviceInfo& info) {
    const std::vector<cl::Platform> platforms = allPlatforms();
    if (static_cast<std::size_t>(info.platform) < platforms.size()) {
        const std::vector<cl::Device> devices = devicesOf(platforms[info.platform]);
        if (static_cast<std::size_t>(info.indexInPlatform) < devices.size()) {
            return devices[info.indexInPlatform];
        }
    }
    throw DeviceError("the device " + quote(info.name) + " is no longer there; choose another");
}

std::vector<std::string> imageFormats(const DeviceInfo& device) {
    if (!device.hasImages) {
        return {};
    }
    const std::map<cl_uint, std::string> orders{
        {CL_R, "R"},       {CL_A, "A"},       {CL_RG, "RG"},
        {CL_RA, "RA"},     {CL_RGB, "RGB"},   {CL_RGBA, "RGBA"},
        {CL_BGRA, "BGRA"}, {CL_ARGB, "ARGB"}, {CL_INTENSITY, "intensity"},
        {CL_Rx, "Rx"},     {CL_RGx, "RGx"},   {CL_LUMINANCE, "luminance"}};
    const std::map<cl_uint, std::string> types{
        {CL_SNORM_INT8, "snorm8"},     {CL_SNORM_INT16, "snorm16"},   {CL_UNORM_INT8, "unorm8"},
        {CL_UNORM_INT16, "unorm16"},   {CL_SIGNED_INT8, "int8"},      {CL_SIGNED_INT16, "int16"},
        {CL_SIGNED_INT32, "int32"},    {CL_UNSIGNED_INT8, "uint8"},   {CL_UNSIGNED_INT16, "uint16"},
        {CL_UNSIGNED_INT32, "uint32"}, {CL_HALF_FLOAT, "half float"}, {CL_FLOAT, "float"}};
    return translatingErrors([&] {
        std::vector<cl::ImageFormat> formats;
        cl::Context(findDevice(device))
            .getSupportedImageFormats(CL_MEM_READ_ONLY, CL_MEM_OBJECT_IMAGE3D, &formats);
        std::vector<std::string> names;
        names.reserve(formats.size());
        for (const cl::ImageFormat& format : formats) {
            names.push_back(nameOrCode(orders, format.image_channel_order) + " " +
                            nameOrCode(types, format.image_channel_data_type));
        }
        return names;
    });
}

std::string missingDriverAdvice() {
#ifdef _WIN32
    return "install the current driver from the maker of your graphics card (NVIDIA, AMD or Intel), or "
           "Intel's CPU Runtime for OpenCL to work without one";
#else
    return "install your graphics card's OpenCL driver (nvidia-opencl-icd; intel-opencl-icd; for AMD, "
           "ROCm, or mesa-opencl-icd 23.1 or later with RUSTICL_ENABLE=radeonsi set), or pocl-opencl-icd "
           "to run on the CPU";
#endif
}

}  // namespace voxkiln
