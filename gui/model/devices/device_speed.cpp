#include "gui/model/devices/device_speed.h"

#include <algorithm>
#include <chrono>
#include <numeric>

#include "core/device/kernel_runner.h"
#include "core/device/memory_pool.h"
#include "core/device/transfers.h"

namespace voxkiln {

DeviceSpeed measureDeviceSpeed(Context& context, const JobControl& control) {
    constexpr int kTries = 4;
    const Index3 size{64, 512, 512};
    const DeviceArray original = context.memory().allocate(DType::UInt32, size);
    const DeviceArray copy = context.memory().allocate(DType::UInt32, size);
    std::vector<std::uint32_t> sent(product(size));
    std::vector<std::uint32_t> received(sent.size());
    std::iota(sent.begin(), sent.end(), 1U);

    const auto speedOf = [&](const std::function<void()>& move) {
        double best = 0;
        for (int attempt = 0; attempt < kTries; ++attempt) {
            control.throwIfCancelled();
            const auto start = std::chrono::steady_clock::now();
            move();
            context.finish();
            const std::chrono::duration<double> seconds = std::chrono::steady_clock::now() - start;
            best = std::max(best, static_cast<double>(original.bytes()) / seconds.count());
        }
        return best;
    };
    DeviceSpeed speed{.arrayBytes = original.bytes()};
    speed.upload = speedOf([&] { context.transfers().upload(original, std::as_bytes(std::span(sent))); });
    speed.copy = speedOf([&] { context.kernels().copy(original, original.box(), copy, {}); });
    speed.download =
        speedOf([&] { context.transfers().download(copy, std::as_writable_bytes(std::span(received))); });
    if (received != sent) {
        throw DeviceError("voxels came back from the device changed; update its driver, or choose another");
    }
    return speed;
}

}  // namespace voxkiln
