#include "core/device/images.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "core/base/error.h"
#include "core/device/kernel_runner.h"
#include "core/device/memory_pool.h"
#include "core/device/opencl.h"
#include "core/device/transfers.h"

namespace voxkiln {
namespace {

/// Odd, so that a wrong pitch shows.
constexpr Index3 kProbeSize{3, 5, 7};
/// Floats that a texture unit might change: -0, a denormal, an infinity and a NaN.
constexpr std::array<std::uint32_t, 4> kAwkwardFloats{0x80000000, 0x00000123, 0xFF800000, 0x7FC00000};

/// OpenCL has no format of three channels for our types.
ImageFormat storedFormat(const ImageFormat& format) {
    return {format.channelType, format.channels == 3 ? 4 : format.channels};
}

std::optional<cl::ImageFormat> openclFormat(const ImageFormat& format) {
    const std::map<DType, cl_channel_type> types{
        {DType::UInt8, CL_UNSIGNED_INT8},   {DType::Int8, CL_SIGNED_INT8},
        {DType::UInt16, CL_UNSIGNED_INT16}, {DType::Int16, CL_SIGNED_INT16},
        {DType::UInt32, CL_UNSIGNED_INT32}, {DType::Int32, CL_SIGNED_INT32},
        {DType::Float32, CL_FLOAT}};
    if (!types.contains(format.channelType) || format.channels < 1 || format.channels > 4) {
        return {};
    }
    constexpr std::array<cl_channel_order, 4> kOrders{CL_R, CL_RG, CL_RGBA, CL_RGBA};
    return cl::ImageFormat(kOrders.at(format.channels - 1), types.at(format.channelType));
}

bool isListed(const cl::Context& context, const cl::ImageFormat& format) {
    std::vector<cl::ImageFormat> formats;
    context.getSupportedImageFormats(CL_MEM_READ_ONLY, CL_MEM_OBJECT_IMAGE3D, &formats);
    return std::ranges::any_of(formats, [&](const cl::ImageFormat& listed) {
        return listed.image_channel_order == format.image_channel_order &&
               listed.image_channel_data_type == format.image_channel_data_type;
    });
}

std::string readFunction(const ImageFormat& format) {
    const DType type = format.channelType;
    return !isInteger(type) ? "read_imagef" : isSigned(type) ? "read_imagei" : "read_imageui";
}

cl::array<cl::size_type, 3> imageRegion(const Index3& size) {
    return {static_cast<cl::size_type>(size[kX]), static_cast<cl::size_type>(size[kY]),
            static_cast<cl::size_type>(size[kZ])};
}

cl::Image3D imageIn(const DeviceImage& image) {
    return cl::Image3D(image.memory->buffer()(), true);
}

void requireSameBytes(const DeviceArray& array, const DeviceImage& image) {
    if (array.bytes() != product(image.size) * image.format.pixelBytes()) {
        throw UsageError("an array of " + formatSize(array.size) + " " + dtypeName(array.dtype) +
                         " voxels does not match an image of " + formatSize(image.size) + " pixels of " +
                         image.format.name());
    }
}

/// What a kernel should read from each channel of the probe, as 32 bits.
std::vector<std::uint32_t> probeValues(const ImageFormat& format) {
    std::vector<std::uint32_t> values(product(kProbeSize) * format.channels);
    const auto spare = static_cast<int>(32 - 8 * byteSize(format.channelType));
    for (std::uint32_t i = 0; i < values.size(); ++i) {
        const std::uint32_t scrambled = (i + 1) * 0x9E3779B9U;
        if (!isInteger(format.channelType)) {
            const float ordinary = static_cast<float>(static_cast<std::int32_t>(scrambled)) / 1000;
            values[i] =
                i < kAwkwardFloats.size() ? kAwkwardFloats[i] : std::bit_cast<std::uint32_t>(ordinary);
        } else if (isSigned(format.channelType)) {
            values[i] = static_cast<std::int32_t>(scrambled) >> spare;
        } else {
            values[i] = scrambled >> spare;
        }
    }
    return values;
}

}  // namespace

ImageFormat ImageFormat::holding(DType voxel) {
    if (voxel == DType::Complex64) {
        return {DType::Float32, 2};
    }
    return byteSize(voxel) == 8 ? ImageFormat{DType::UInt32, 2} : ImageFormat{voxel, 1};
}

std::string ImageFormat::name() const {
    return std::to_string(channels) + " x " + dtypeName(channelType);
}

Images::Images(const OpenDevice& device, MemoryPool& memory, Transfers& transfers, KernelRunner& kernels,
               Storage storage)
    : device_(device), memory_(memory), transfers_(transfers), kernels_(kernels), storage_(storage) {}

std::optional<std::string> Images::obstacle(const ImageFormat& format, const Index3& size) {
    const DeviceInfo& info = device_.info;
    if (!info.hasImages) {
        return "the device has no images";
    }
    if (std::cmp_greater(std::ranges::max(size), info.largestImage3d)) {
        return "the device's images have at most " + std::to_string(info.largestImage3d) + " voxels a side";
    }
    if (!faults_.contains(format.name())) {
        faults_.emplace(format.name(), probe(format));
    }
    return faults_.at(format.name());
}

std::optional<std::string> Images::probe(const ImageFormat& format) {
    const std::optional<cl::ImageFormat> wanted = openclFormat(format);
    if (!wanted || !translatingErrors([&] { return isListed(device_.context, *wanted); })) {
        return "the device has no images of " + format.name();
    }
    const std::vector<std::uint32_t> values = probeValues(format);
    std::vector<std::byte> bytes;
    for (const std::uint32_t value : values) {
        for (std::size_t byte = 0; byte < byteSize(format.channelType); ++byte) {
            bytes.push_back(static_cast<std::byte>(value >> (8 * byte)));
        }
    }
    const std::string broken =
        "the device's images of " + format.name() + " do not give back what was stored";
    std::vector<std::uint32_t> found(product(kProbeSize) * 4);
    try {
        const DeviceImage image = create(format, kProbeSize);
        copy({memory_.bufferHolding(bytes), DType::UInt8, {1, 1, std::ssize(bytes)}}, image);
        const DeviceBuffer out = memory_.bufferHolding(std::as_bytes(std::span(found)));
        kernels_.run({"image/probe.cl", "probe_image", {1, 1, 1}, {{"READ", readFunction(format)}}},
                     {kProbeSize, 10}, {image.memory, kProbeSize, out});
        transfers_.read(out, std::as_writable_bytes(std::span(found)));
    } catch (const DeviceError&) {
        return broken;
    }
    for (std::size_t i = 0; i < values.size(); ++i) {
        if (found[i / format.channels * 4 + i % format.channels] != values[i]) {
            return broken;
        }
    }
    return {};
}

DeviceImage Images::allocate(const ImageFormat& format, const Index3& size) {
    if (Box3::of(size).empty()) {
        throw UsageError("an image of size " + formatSize(size) + " has no pixels");
    }
    if (const auto cause = obstacle(format, size)) {
        throw DeviceError(*cause + "; use a buffer");
    }
    return create(format, size);
}

DeviceImage Images::create(const ImageFormat& format, const Index3& size) {
    const std::uint64_t bytes = product(size) * storedFormat(format).pixelBytes();
    const std::string kind = format.name() + " " + formatSize(size);
    const auto make = [&] {
        // Some drivers refuse a 3D image of one plane.
        const cl::Image3D image(device_.context, CL_MEM_READ_ONLY,
                                openclFormat(format).value_or(cl::ImageFormat(CL_R, CL_FLOAT)), size[kX],
                                size[kY], std::max<std::int64_t>(size[kZ], 2));
        return std::make_unique<DeviceBlock>(cl::Buffer(image(), true), bytes, kind);
    };
    return {memory_.allocateImage(bytes, kind, make), format, size};
}

void Images::repack(const DeviceBuffer& from, std::size_t fromBytes, const DeviceBuffer& to,
                    std::size_t toBytes, const Index3& size) {
    kernels_.run({"image/repack.cl", "repack_pixels", {1, 1, 32}}, {size, 50},
                 {from, static_cast<std::int32_t>(fromBytes), to, static_cast<std::int32_t>(toBytes), size});
}

void Images::copy(const DeviceArray& from, const DeviceImage& to) {
    requireSameBytes(from, to);
    DeviceBuffer pixels = from.buffer;
    if (const std::size_t bytes = storedFormat(to.format).pixelBytes(); bytes != to.format.pixelBytes()) {
        pixels = memory_.allocateBytes(product(to.size) * bytes);
        repack(from.buffer, to.format.pixelBytes(), pixels, bytes, to.size);
    }
    translatingErrors([&] {
        cl::Event event;
        device_.compute.enqueueCopyBufferToImage(pixels->buffer(), imageIn(to), 0, {}, imageRegion(to.size),
                                                 nullptr, &event);
        pixels->markUse(event);
        to.memory->markUse(event);
        device_.compute.flush();
    });
}

void Images::copy(const DeviceImage& from, const DeviceArray& to) {
    requireSameBytes(to, from);
    const std::size_t bytes = storedFormat(from.format).pixelBytes();
    const bool isPadded = bytes != from.format.pixelBytes();
    const DeviceBuffer pixels = isPadded ? memory_.allocateBytes(product(from.size) * bytes) : to.buffer;
    translatingErrors([&] {
        cl::Event event;
        device_.compute.enqueueCopyImageToBuffer(imageIn(from), pixels->buffer(), {}, imageRegion(from.size),
                                                 0, nullptr, &event);
        pixels->markUse(event);
        from.memory->markUse(event);
        device_.compute.flush();
    });
    if (isPadded) {
        repack(pixels, bytes, to.buffer, from.format.pixelBytes(), from.size);
    }
}

DeviceBuffer Images::storedFor(KernelSpec& spec, const DeviceArray& array) {
    // Auto means buffers, which need no copy of the input.
    const KernelSpec* const tried = kernels_.onTrial();
    if (tried != nullptr ? tried->file != spec.file || !tried->defines.contains("IMAGE")
                         : storage_ != Storage::Image) {
        return array.buffer;
    }
    const ImageFormat format = ImageFormat::holding(array.dtype);
    std::optional<std::string> cause;
    try {
        cause = obstacle(format, array.size);
        if (!cause) {
            const DeviceImage image = create(format, array.size);
            copy(array, image);
            spec.defines["IMAGE"] = readFunction(format);
            if (format.channels == 2) {
                spec.defines["IMAGE_HALVES"] = "1";
            }
            return image.memory;
        }
    } catch (const OutOfMemory&) {
        cause = "there was no memory to spare for an image";
    }
    notices_.insert("Buffers were read in place of images, with the same result: " + *cause + ".");
    return array.buffer;
}

std::vector<std::string> Images::takeNotices() {
    const std::set<std::string> taken = std::exchange(notices_, {});
    return {taken.begin(), taken.end()};
}

}  // namespace voxkiln
