#include "core/ops/simulate/scattering.h"

#include "core/ops/simulate/passage.h"
#include "core/ops/sweep.h"

namespace voxkiln {
namespace {

Table scatteringTable(Sweep& sweep, const Propagator& propagator, double planeStep) {
    Table table{{"z", "z_um", "cross_section_um2", "g"}};
    const Range planes{propagator.firstPlane(), sweep.box[kZ].end};
    if (planes.size() <= 0) {
        return table;
    }
    const Store& medium = sweep.inputs.front();
    const auto needs = [&](const Box3& piece) {
        Scratch arrays = propagator.scratch();
        arrays.push_back(mediumFor(propagator, {1, piece[kZ].size() + 1}).voxels() *
                         byteSize(medium.dtype()));
        return arrays;
    };
    Box3 region = Box3::of(propagator.stackSize());
    region[kZ] = planes;
    const std::vector<Box3> slabs = sweep.pieces(region, needs, {kY, kX});

    Wavefront light = propagator.enter(sweep.context);
    const auto note = [&] {
        if (light.plane >= sweep.box[kZ].begin) {
            const Scattering found = propagator.scatteringOf(sweep.context, light);
            table.rows.push_back({light.plane, static_cast<double>(light.plane) * planeStep,
                                  found.crossSection,
                                  std::isnan(found.anisotropy) ? Table::Cell("") : found.anisotropy});
        }
    };
    note();
    for (const Box3& slab : slabs) {
        const Box3 box = mediumFor(propagator, slab[kZ]);
        propagator.advance(sweep.context, light, {medium.load(sweep.context, box), box}, slab[kZ].end - 1,
                           note);
        sweep.advance(static_cast<double>(slab[kZ].size()) / static_cast<double>(planes.size()));
    }
    return table;
}

Task prepareScattering(const Arguments& arguments) {
    const Propagation settings = propagationOf(arguments);
    const Propagator propagator(arguments.input().shape.space, settings);
    Geometry geometry{arguments.input(), Precision::Float32};
    geometry.inputBox = [propagator](std::size_t, const Box3& box) {
        return mediumFor(propagator, {0, box[kZ].end});
    };
    const auto survey = [propagator, step = settings.spacing[kZ]](Sweep& sweep) {
        return scatteringTable(sweep, propagator, step);
    };
    return {geometry, Tabulated{Measurement{survey}}};
}

/// A uniform slab only turns the phase, so all that it scatters goes straight on.
double scatteringOfSlab(double /*z*/, double plane, double column) {
    // The grid's period is one of its steps longer than the stack.
    const double area = known::kLast[kY] * 4 / 3 * known::kLast[kX] * 8 / 7 * 0.01;
    const double crossSection = area * (2 - 2 * std::cos(0.4 * std::numbers::pi * plane * 0.1));
    return std::array{0.0, 0.0, plane, plane * 0.1, crossSection, plane == 0 ? std::nan("") : 1}.at(
        static_cast<std::size_t>(column));
}

}  // namespace

std::vector<Scattering> scattering(Context& context, const DeviceArray& medium, Propagation settings) {
    settings.beam = {};
    settings.margin = {};
    const Propagator propagator(medium.size, settings);
    Wavefront light = propagator.enter(context);
    std::vector<Scattering> planes;
    const auto note = [&] { planes.push_back(propagator.scatteringOf(context, light)); };
    note();
    propagator.advance(context, light, {medium, medium.box()}, medium.size[kZ] - 1, note);
    return planes;
}

Operation scatteringOperation() {
    return {
        .name = "scattering",
        .label = "Scattering",
        .family = "Simulate",
        .help =
            "Sends a plane wave along z, and makes a table of the cross-section and the mean cosine (g) of "
            "what has been scattered up to each plane.",
        .footprint = Footprint::Whole,
        .result = ResultKind::Table,
        .parameters = withPropagationMethod(mediumParameters()),
        .prepare = prepareScattering,
        .knownAnswer = {.settings = "index_scale=0.001 grid=4,8",
                        .input = [](double, double, double) { return 100.0; },
                        .result = scatteringOfSlab,
                        .tolerance = 1e-3,
                        .spacing = {0.1, 0.1, 0.1}},
        .alsoTakes = {DType::Complex64}};
}

}  // namespace voxkiln
