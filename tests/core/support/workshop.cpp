#include "tests/core/support/workshop.h"

#include <algorithm>
#include <cmath>
#include <random>

#include "core/base/platform.h"
#include "core/base/text.h"
#include "core/device/device_choice.h"
#include "core/volume/memory_source.h"

namespace voxkiln::testing {
namespace {

/// Closes the contexts before main returns, while the driver is still loaded.
class OpenContexts : public ::testing::Environment {
public:
    void TearDown() override { byKind.clear(); }

    std::map<DeviceKind, std::unique_ptr<Context>> byKind;
};

OpenContexts* const kOpenContexts =
    static_cast<OpenContexts*>(::testing::AddGlobalTestEnvironment(new OpenContexts));

}  // namespace

bool isSmallRun() {
    return environmentVariable("VOXKILN_TEST_SMALL").has_value();
}

DeviceInfo chosenDevice() {
    return chooseDevice(discoverDevices(), {.environment = environmentVariable("VOXKILN_DEVICE")}).device;
}

Context& contextFor(DeviceKind kind) {
    std::unique_ptr<Context>& context = kOpenContexts->byKind[kind];
    if (!context) {
        context = std::make_unique<Context>(chosenDevice(), ContextOptions{std::filesystem::path(), kind});
    }
    return *context;
}

Context& nativeContext() {
    return contextFor(chosenDevice().kind);
}

const Registry& registry() {
    static const Registry builtIn = Registry::builtIn();
    return builtIn;
}

std::vector<std::string> operationNames() {
    std::vector<std::string> names;
    for (const Operation& operation : registry().operations()) {
        names.push_back(operation.name);
    }
    return names;
}

Pipeline pipelineOf(const std::vector<std::string>& steps) {
    Pipeline pipeline;
    for (const std::string& step : steps) {
        pipeline.steps.push_back(parseStep(registry(), step));
    }
    return pipeline;
}

Finder finderOn(Context& context) {
    return [&context](const Inquiry& inquiry) {
        return Evaluator(context, MemoryBudget::forDevice(context.device())).answer(inquiry);
    };
}

Graph graphOf(const Volume& input, const std::vector<std::string>& steps) {
    return {
        registry(), pipelineOf(steps), std::make_shared<MemorySource>(input), {}, [](const Inquiry& inquiry) {
            return finderOn(nativeContext())(inquiry);
        }};
}

Evaluation evaluate(Context& context, const Node& node, std::optional<std::uint64_t> limit) {
    return Evaluator(context, MemoryBudget::forDevice(context.device(), limit))
        .evaluate(node, Box::of(node.info.shape));
}

Evaluation evaluate(const Volume& input, const std::vector<std::string>& steps) {
    return evaluate(nativeContext(), graphOf(input, steps).result());
}

Volume volumeOf(const Shape& shape, DType dtype, const std::function<double(Frame, const Index3&)>& valueAt,
                const Spacing& spacing) {
    Volume volume(VolumeInfo::of(shape, dtype, spacing));
    if (dtype == DType::Complex64) {
        Shape doubled = shape;
        doubled.space[kX] *= 2;
        const Volume parts = volumeOf(doubled, DType::Float32, valueAt);
        std::ranges::copy(parts.bytes(), volume.bytes().begin());
        return volume;
    }
    visitDType(dtype, [&]<class Voxel>(Voxel) {
        auto voxel = volume.voxels<Voxel>().begin();
        for (std::int64_t number = 0; number < shape.t * shape.c; ++number) {
            const Frame frame = Box::of(shape).frame(number);
            const auto array =
                reference::Array::from(shape.space, [&](const Index3& at) { return valueAt(frame, at); });
            voxel = std::ranges::transform(array.values, voxel, [](double value) {
                        return static_cast<Voxel>(value);
                    }).out;
        }
    });
    return volume;
}

Volume volumeOf(const reference::Array& array, DType dtype) {
    Index3 size = array.size;
    size[kX] /= dtype == DType::Complex64 ? 2 : 1;
    return volumeOf({.space = size}, dtype, [&](Frame, const Index3& index) { return array.at(index); });
}

Volume rowOf(DType dtype, const std::vector<double>& values) {
    return volumeOf({{1, 1, std::ssize(values)}, values}, dtype);
}

Volume randomVolume(const Shape& shape, DType dtype, const Spacing& spacing) {
    std::mt19937_64 random(shape.voxels());
    const auto draw = [&](Frame, const Index3&) {
        const double unit = std::ldexp(static_cast<double>(random() >> 11), -53);
        return isInteger(dtype) ? std::floor(std::lerp(lowestValue(dtype), highestValue(dtype) + 1, unit))
                                : std::lerp(-300.0, 1000.0, unit);
    };
    return volumeOf(shape, dtype, draw, spacing);
}

Volume cropOf(const Volume& volume, const Box3& box) {
    Box all = Box::of(volume.info().shape);
    all.space = box;
    return static_cast<const Source&>(MemorySource(volume)).read(all);
}

::testing::AssertionResult agrees(const reference::Array& found, const reference::Array& expected,
                                  double tolerance) {
    if (found.size != expected.size) {
        return ::testing::AssertionFailure()
               << formatSize(found.size) << " instead of " << formatSize(expected.size);
    }
    for (std::size_t i = 0; i < found.values.size(); ++i) {
        const double a = found.values[i];
        const double b = expected.values[i];
        if (a != b && !(std::abs(a - b) <= tolerance) && !(std::isnan(a) && std::isnan(b))) {
            return ::testing::AssertionFailure() << formatNumber(a) << " instead of " << formatNumber(b)
                                                 << " at voxel " << i << " of " << formatSize(found.size);
        }
    }
    return ::testing::AssertionSuccess();
}

::testing::AssertionResult hasSameBits(const Volume& a, const Volume& b) {
    if (a.info().shape != b.info().shape || a.info().dtype != b.info().dtype) {
        return ::testing::AssertionFailure() << "the shapes or types differ";
    }
    const auto position = std::ranges::mismatch(a.bytes(), b.bytes()).in1;
    return ::testing::AssertionResult(position == a.bytes().end())
           << "they differ at voxel " << (position - a.bytes().begin()) / byteSize(a.info().dtype);
}

}  // namespace voxkiln::testing
