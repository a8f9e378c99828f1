#include "core/ops/simulate/beam_kernels.h"

#include "core/device/memory_pool.h"
#include "core/ops/engine/rows.h"
#include "core/ops/engine/specimen.h"

namespace voxkiln {
namespace {

/// A field and a medium of two planes, on a grid whose points are the voxels.
struct BeamSpecimen {
    static constexpr Index3 kSize{1, 7, 299};
    static constexpr std::array<float, 2> kStep{0x1p-7F, 0.25};
    static constexpr std::complex<double> kScale{0.125, 0.0625};
    static constexpr float kWavenumber = 2;

    BeamSpecimen(Context& device, const KernelSpec& tried)
        : context(device),
          kernel(tried),
          field(device, DType::Complex64, kSize, 4),
          medium(device, tried.type("IN"), {2, kSize[kY], kSize[kX]}, 10, 1),
          result(device.memory().allocate(DType::Complex64, kSize)),
          grid(device.memory().tableOf(std::array{GridNumbers{{1, 1},
                                                              {1, 1},
                                                              {0, 0},
                                                              {kSize[kX] - 1, kSize[kY] - 1},
                                                              kStep,
                                                              {0, 0},
                                                              {kScale.real(), kScale.imag()}}})) {}

    static double kappaSquared(const Index3& at) {
        return std::pow(static_cast<double>(std::min(at[kX], kSize[kX] - at[kX])) * kStep[0], 2) +
               std::pow(static_cast<double>(std::min(at[kY], kSize[kY] - at[kY])) * kStep[1], 2);
    }

    std::complex<double> indexChange(const Index3& at, double fraction) const {
        return kScale *
               (medium.complexAt(at) * (1 - fraction) + medium.complexAt(at + Index3{1, 0, 0}) * fraction);
    }

    void run(std::initializer_list<KernelArgument> arguments) const {
        runOverRows(context, kernel, kSize, arguments);
    }
    void expect(const DeviceArray& found, const VoxelValues& answer) const {
        expectVoxels(context, found, answer, 1e-3);
    }

    /// For a kernel that sums each column into the first row of `result`.
    void expectSums(std::initializer_list<KernelArgument> arguments, const VoxelValues& term) const {
        const DeviceArray sums{result.buffer, result.dtype, {1, 1, kSize[kX]}};
        context.kernels().run(kernel, {sums.size, 1000}, arguments);
        expect(sums, [&](const Index3& column) {
            std::complex<double> sum;
            forEachVoxelOf(Box3::at(column, {1, kSize[kY], 1}), [&](const Index3& at) { sum += term(at); });
            return sum;
        });
    }

    Context& context;
    const KernelSpec& kernel;
    Specimen field;
    Specimen medium;
    DeviceArray result;
    DeviceBuffer grid;
};

void tryTakingField(const BeamSpecimen& of) {
    of.run({of.medium.array, of.medium.array.size, of.grid, of.result, of.result.size});
    of.expect(of.result, [&](const Index3& at) { return of.medium.complexAt(at); });
}

void tryMakingTransfer(const BeamSpecimen& of) {
    constexpr double kK = BeamSpecimen::kWavenumber;
    of.run({of.grid, BeamSpecimen::kWavenumber, 3.0F, 0.0F, 0, of.result, of.result.size});
    of.expect(of.result, [&](const Index3& at) {
        return std::polar(1.0, 3 * (std::sqrt(kK * kK - BeamSpecimen::kappaSquared(at)) - kK));
    });
}

void tryDiffracting(const BeamSpecimen& of) {
    of.run({of.medium.array, of.field.array, of.result.size});
    of.expect(of.field.array,
              [&](const Index3& at) { return of.field.complexAt(at) * of.medium.complexAt(at); });
}

void tryRefracting(const BeamSpecimen& of) {
    // A CPU takes a short cut on the plane itself.
    for (const float fraction : {0.5F, 1.0F}) {
        of.run({of.medium.array, of.medium.array.size, 1, fraction, of.grid, 0.5F, of.field.array,
                of.result.size});
    }
    of.expect(of.field.array, [&](const Index3& at) {
        return of.field.complexAt(at) *
               std::exp(std::complex(0.0, 0.5) * (of.indexChange(at, 0.5) + of.indexChange(at, 1)));
    });
}

void trySummingIndex(const BeamSpecimen& of) {
    of.expectSums({of.medium.array, of.medium.array.size, 1, 0.5F, of.grid, 1, of.field.array, of.result.size,
                   of.result},
                  [&](const Index3& at) {
                      return std::norm(of.field.complexAt(at)) *
                             std::complex(of.indexChange(at, 0.5).real(), 1.0);
                  });
}

void tryTakingScattered(const BeamSpecimen& of) {
    of.run({of.field.array, of.result, of.result.size});
    of.expect(of.result, [&](const Index3& at) { return of.field.complexAt(at) - 1.0; });
}

void trySummingScattered(const BeamSpecimen& of) {
    of.expectSums({of.grid, BeamSpecimen::kWavenumber, of.field.array, of.result.size, of.result},
                  [&](const Index3& at) {
                      const double cosine = std::sqrt(1 - BeamSpecimen::kappaSquared(at) /
                                                              std::pow(BeamSpecimen::kWavenumber, 2));
                      return std::norm(of.field.complexAt(at)) * cosine * std::complex(1.0, cosine);
                  });
}

void tryGivingPlane(const BeamSpecimen& of) {
    const Index3& size = of.result.size;
    of.run({of.field.array, size, of.grid, 1.0F, Index3{}, 0, of.result, size, 0});
    of.expect(of.result, [&](const Index3& at) { return of.field.complexAt(at) * std::polar(1.0, 1.0); });
    of.run({of.field.array, size, of.grid, 1.0F, Index3{}, 1, of.result, size, 0});
    of.expect({of.result.buffer, DType::Float32, size},
              [&](const Index3& at) { return std::norm(of.field.complexAt(at)); });
}

}  // namespace

KernelSpec beamKernel(const std::string& name, DType input) {
    static const std::map<std::string, void (*)(const BeamSpecimen&)> kTrials{
        {"take_field", tryTakingField},         {"make_transfer", tryMakingTransfer},
        {"diffract", tryDiffracting},           {"refract", tryRefracting},
        {"sum_index", trySummingIndex},         {"take_scattered", tryTakingScattered},
        {"sum_scattered", trySummingScattered}, {"give_plane", tryGivingPlane}};
    const auto trial = [](Context& context, const KernelSpec& kernel) {
        kTrials.at(kernel.name)({context, kernel});
    };
    return {"simulate/beam.cl", name, {}, {{"IN", dtypeName(input)}}, trial};
}

}  // namespace voxkiln
