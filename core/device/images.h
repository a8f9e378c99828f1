#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "core/device/device_array.h"
#include "core/device/storage.h"

namespace voxkiln {

class KernelRunner;
class MemoryPool;
class Transfers;
struct KernelSpec;
struct OpenDevice;

struct ImageFormat {
    DType channelType = DType::Float32;  ///< float32, or an integer of up to 32 bits
    int channels = 1;                    ///< 1 to 4

    /// The format whose pixel is one such voxel. 64 bits take two channels: floats if complex, else uint32.
    static ImageFormat holding(DType voxel);
    /// Such as "2 x float32".
    std::string name() const;
    std::size_t pixelBytes() const { return byteSize(channelType) * channels; }
};

/// A 3D OpenCL image that kernels can read. Copies share the pixels.
struct DeviceImage {
    DeviceBuffer memory;
    ImageFormat format;
    Index3 size{};
};

/// Makes images, and decides whether a kernel reads one.
class Images {
public:
    Images(const OpenDevice& device, MemoryPool& memory, Transfers& transfers, KernelRunner& kernels,
           Storage storage);

    void setStorage(Storage storage) { storage_ = storage; }

    /// Why there can be no such image, or nothing if there can. The first call for a format tries it out.
    std::optional<std::string> obstacle(const ImageFormat& format, const Index3& size);
    /// The pixels are not initialised. Throws DeviceError with the obstacle, or OutOfMemory.
    DeviceImage allocate(const ImageFormat& format, const Index3& size);
    /// The array has the bytes of the image, with the channels of a pixel side by side.
    void copy(const DeviceArray& from, const DeviceImage& to);
    void copy(const DeviceImage& from, const DeviceArray& to);

    /// The argument for a kernel that reads `array` through kernels/storage.cl: an image of it, for which
    /// `spec` is changed, or its own buffer. Allocate the result first, because an image is the one to give
    /// way.
    DeviceBuffer storedFor(KernelSpec& spec, const DeviceArray& array);
    /// Why buffers were read in place of images since the last call, a sentence each.
    std::vector<std::string> takeNotices();

private:
    DeviceImage create(const ImageFormat& format, const Index3& size);
    std::optional<std::string> probe(const ImageFormat& format);
    void repack(const DeviceBuffer& from, std::size_t fromBytes, const DeviceBuffer& to, std::size_t toBytes,
                const Index3& size);

    const OpenDevice& device_;
    MemoryPool& memory_;
    Transfers& transfers_;
    KernelRunner& kernels_;
    Storage storage_;
    std::map<std::string, std::optional<std::string>> faults_;  ///< of the formats that were probed
    std::set<std::string> notices_;
};

}  // namespace voxkiln
