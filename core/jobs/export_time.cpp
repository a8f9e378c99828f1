#include "core/jobs/export_time.h"

#include <chrono>
#include <random>

#include "core/formats/file_source.h"
#include "core/formats/formats.h"
#include "core/jobs/copy.h"
#include "core/pipeline/plan.h"
#include "core/volume/memory_source.h"

namespace voxkiln {
namespace {

/// Whole chunks, or else whole planes. They lie at the end, which the views are least likely to have read.
Box boxToTime(const Source& source) {
    constexpr std::int64_t kBytes = 64 << 20;
    const VolumeInfo& info = source.info();
    const auto* file = dynamic_cast<const FileSource*>(&source);
    const Index3 chunk = file != nullptr ? file->contents().chunk : Index3{};
    const std::int64_t voxels = kBytes / static_cast<std::int64_t>(byteSize(info.dtype));
    Box box = Box::of(info.shape);
    const auto shorten = [&](Range& range, std::int64_t grain) {
        const std::int64_t length =
            std::max(voxels / (box.shape().voxels() / range.size()) / grain, std::int64_t{1}) * grain;
        range.begin = std::max<std::int64_t>(range.end - length, 0) / grain * grain;
        range.end = std::min(range.end, range.begin + length);
    };
    shorten(box.t, 1);
    shorten(box.c, 1);
    for (const Axis axis : kAxes) {
        shorten(box.space[axis], axis == kZ || chunk[axis] < info.shape.space[axis]
                                     ? std::max<std::int64_t>(chunk[axis], 1)
                                     : 1);
    }
    return box;
}

template <class Work>
double secondsFor(const Work& work) {
    const auto start = std::chrono::steady_clock::now();
    work();
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

}  // namespace

FileSpeeds measureFileSpeeds(const Source& source, const std::filesystem::path& path, bool compress,
                             const JobControl& control) {
    const Box box = boxToTime(source);
    Volume voxels(VolumeInfo::of(box.shape(), source.info().dtype));
    std::ranges::fill(voxels.bytes(), std::byte{});  // an export reuses its memory
    MemorySink sink(voxels);
    const auto bytes = static_cast<double>(voxels.bytes().size());
    FileSpeeds speeds{secondsFor([&] { copyVoxels(source, box, sink, control); }) / bytes};

    const std::filesystem::path folder =
        path.parent_path() / (".voxkiln-timing-" + std::to_string(std::random_device()()));
    std::error_code failure;
    if (!std::filesystem::create_directory(folder, failure)) {
        return speeds;
    }
    try {
        const Node node{.info = voxels.info(), .source = std::make_shared<MemorySource>(voxels)};
        const ExportRequest request{.path = folder / path.filename(), .compress = compress};
        speeds.secondsPerByteWritten =
            secondsFor([&] { exportResult(nullptr, node, request, control); }) / bytes;
    } catch (const Error&) {
        speeds.secondsPerByteWritten = 0;  // a table, or a fault that the export will name
    }
    std::filesystem::remove_all(folder, failure);
    return speeds;
}

double secondsToExport(const std::vector<ExportItem>& items, const std::map<std::string, StepCost>& costs,
                       const FileSpeeds& speeds, DeviceKind device) {
    const auto secondsOf = [&](const Node& step, double voxels) {
        const auto cost = costs.find(step.id);
        return cost != costs.end() && cost->second.voxels > 0
                   ? cost->second.seconds / cost->second.voxels * voxels
                   : 0;
    };
    // The other results share their steps with the last.
    const Node& last = *items.front().node;
    const Box box = items.front().request.box.value_or(Box::of(last.info.shape));
    double computing = 0;
    double reading = 0;
    const auto addPass = [&](const NodeFrame& of, const Box3& over) {
        Plan plan = Plan::make(of, over, {});
        for (const Plan::Job& job : plan.jobs) {
            computing += job.isComputed() ? secondsOf(*job.of.node, job.voxelsWorkedOn()) : 0;
            reading += job.isRead ? static_cast<double>(job.bytes()) * speeds.secondsPerByteRead : 0;
        }
        return plan;
    };
    // A measurement of the whole stack runs the steps before it once more. One from samples costs little.
    const auto addMeasuring = [&](const NodeFrame& step) {
        const auto cost = costs.find(step.node->id);
        if (!step.task()->measures() || step.task()->measurement()->sampled() != nullptr) {
            return;
        }
        const NodeFrame input = step.inputs().front();
        const Box3 whole = Box3::of(input.node->info.shape.space);
        addPass(input, whole);
        if (cost != costs.end() && cost->second.measuredVoxels > 0) {
            computing += cost->second.measuringSeconds / cost->second.measuredVoxels *
                         static_cast<double>(whole.voxels());
        }
    };
    for (std::int64_t c = box.c.begin; c < box.c.end; ++c) {
        const NodeFrame of{&last, {box.t.begin, c}};
        if (!last.source && of.task() == nullptr) {
            continue;
        }
        const bool isTable = last.kind != ResultKind::Volume;
        computing += isTable ? secondsOf(last, static_cast<double>(box.space.voxels())) : 0;
        for (const auto& step : addPass(isTable ? of.inputs().front() : of, box.space).stepsComputed()) {
            addMeasuring(step.first);
        }
    }
    computing *= static_cast<double>(box.t.size());
    reading *= static_cast<double>(box.t.size());
    double writing = 0;
    for (const auto& [node, request] : items) {
        const VolumeInfo written = node->info.cropped(request.box.value_or(Box::of(node->info.shape)));
        writing += node->kind == ResultKind::Volume
                       ? static_cast<double>(written.bytes()) * speeds.secondsPerByteWritten
                       : 0;
    }
    // A GPU computes while the processor reads and writes.
    return device == DeviceKind::Cpu ? computing + reading + writing : std::max(computing, reading + writing);
}

}  // namespace voxkiln
