// voxkiln-bench [--shrink=N] [--describe | Google Benchmark's options]. VOXKILN_DEVICE picks the device, and
// VOXKILN_BENCH_STORAGE=image reads from images. performance.py runs it beside the peers.

#include <benchmark/benchmark.h>

#include <algorithm>
#include <iostream>

#include "core/base/platform.h"
#include "core/base/text.h"
#include "core/device/device_choice.h"
#include "core/device/memory_pool.h"
#include "core/device/transfers.h"
#include "core/ops/markings/marking.h"
#include "core/ops/task.h"
#include "core/pipeline/evaluator.h"
#include "core/volume/memory_source.h"
#include "tests/bench/description.h"
#include "tests/bench/floors.h"
#include "tests/bench/jobs.h"
#include "tests/bench/workloads.h"

namespace voxkiln::bench {
namespace {

/// A workload whose two ways of running have both been checked.
class Checked {
public:
    Checked(Context& context, const Registry& registry, const Workload& workload)
        : context_(context),
          input_(randomInput(workload)),
          graph_(registry, {{parseStep(registry, workload.step)}}, std::make_shared<MemorySource>(input_)),
          evaluator_(context, MemoryBudget::forDevice(context.device())),
          onDevice_(context.memory().allocate(workload.dtype, workload.size)) {
        context.transfers().upload(onDevice_, input_.bytes());
        Volume resident(graph_.result().info);
        context.transfers().download(runResident(), resident.bytes());
        checkResult(workload, input_, resident);
        const Volume host = runFromHost();
        if (!std::ranges::equal(host.bytes(), resident.bytes())) {
            throw Error("wrong result: the streamed result differs from the resident one");
        }
    }

    DeviceArray runResident() {
        const Node& node = graph_.result();
        DeviceArray result = node.channels[0].task->tiled()->run(
            context_, {{{onDevice_, onDevice_.box()}}, Box3::of(node.info.shape.space), node.info.dtype});
        context_.finish();
        return result;
    }

    Volume runFromHost() {
        return evaluator_.evaluate(graph_.result(), Box::of(graph_.result().info.shape)).volume;
    }

    /// What any implementation must read and write, from which the floor follows.
    void countBytes(benchmark::State& state) const {
        const VolumeInfo& result = graph_.result().info;
        state.counters["bytes_in"] = static_cast<double>(onDevice_.bytes());
        state.counters["bytes_out"] = static_cast<double>(result.shape.voxels() * byteSize(result.dtype));
    }

private:
    Context& context_;
    Volume input_;
    Graph graph_;
    Evaluator evaluator_;
    DeviceArray onDevice_;
};

class Timer {
public:
    Timer(const DeviceInfo& device, Storage storage) : context_(device, {.storage = storage}) {}

    void time(benchmark::State& state, const Workload& workload, bool resident) {
        try {
            if (current_ != workload.name) {
                current_.clear();
                checked_.reset();
                checked_ = std::make_unique<Checked>(context_, registry_, workload);
                current_ = workload.name;
            }
            for ([[maybe_unused]] const auto iteration : state) {
                if (resident) {
                    checked_->runResident();
                } else {
                    checked_->runFromHost();
                }
            }
            checked_->countBytes(state);
        } catch (const Error& error) {
            failed_ = true;
            state.SkipWithError(error.what());
        }
    }

    /// From a new sigma to the finished preview, with or without the median's result at hand.
    void timePreview(benchmark::State& state, const Index3& size, bool cached) {
        const auto source =
            std::make_shared<MemorySource>(randomInput({.size = size, .dtype = DType::UInt16}));
        const Box whole = Box::of(source->info().shape);
        MemoryBudget budget = MemoryBudget::forDevice(context_.device());
        budget.cacheShare = cached ? budget.cacheShare : 0;
        Evaluator evaluator(context_, budget);
        const auto graphWith = [&](double sigma) {
            return Graph(registry_,
                         {{parseStep(registry_, "median size=3"),
                           parseStep(registry_, "gaussian sigma=" + formatNumber(sigma))}},
                         source);
        };
        double sigma = 2;
        const Volume exported = evaluator.evaluate(graphWith(sigma).result(), whole).volume;
        if (!std::ranges::equal(
                evaluator.preview(graphWith(sigma).result(), whole, Accuracy::Exact).volume.bytes(),
                exported.bytes())) {
            throw Error("wrong result: the preview differs from the export");
        }
        for ([[maybe_unused]] const auto iteration : state) {
            evaluator.preview(graphWith(sigma += 1e-6).result(), whole, Accuracy::QuickFirst);
        }
    }

    /// From one more stroke to the finished preview, with ten earlier ones, on noise.
    void timeStroke(benchmark::State& state, const Index3& size) {
        const auto source =
            std::make_shared<MemorySource>(randomInput({.size = size, .dtype = DType::UInt16}));
        Evaluator evaluator(context_, MemoryBudget::forDevice(context_.device()));
        std::string strokes;
        const auto previewWith = [&](std::int64_t number) {
            const Index3 from{number * 7 % size[kZ], number * 53 % size[kY], number * 97 % size[kX]};
            // Classes that nothing tells apart make for the deepest trees.
            const std::string stroke = "class" + std::to_string(1 + number % 2) + " radius=3.5 plane=z " +
                                       formatPoint(from) + " " +
                                       formatPoint({from[kZ], from[kY] + 30, from[kX] + 40}) + ";";
            strokes += number < 10 ? stroke : "";
            if (number >= 9) {
                const Graph graph(registry_,
                                  {{parseStep(registry_, "classify strokes='" + strokes + stroke + "'")}},
                                  source, {}, evaluator.finder());
                evaluator.preview(graph.result(), Box::of(source->info().shape), Accuracy::QuickFirst);
            }
        };
        std::int64_t number = 0;
        while (number <= 10) {
            previewWith(number++);
        }
        for ([[maybe_unused]] const auto iteration : state) {
            previewWith(number++);
        }
    }

    Context& context() { return context_; }
    bool failed() const { return failed_; }

private:
    Context context_;
    Registry registry_ = Registry::builtIn();
    std::string current_;
    std::unique_ptr<Checked> checked_;
    bool failed_ = false;
};

int run(int argc, char** argv) {
    benchmark::Initialize(&argc, argv);
    constexpr std::string_view kShrink = "--shrink=";
    std::int64_t shrink = 1;
    bool describes = false;
    for (const std::string_view argument : std::span(argv + 1, argc - 1)) {
        if (argument == "--describe") {
            describes = true;
        } else {
            shrink =
                argument.starts_with(kShrink) ? parseInteger(argument.substr(kShrink.size())).value_or(0) : 0;
        }
        if (shrink < 1) {
            std::cerr
                << "usage: voxkiln-bench [--shrink=N] [--describe | --benchmark_...]; N divides every axis\n";
            return 2;
        }
    }
    const DeviceInfo device = chooseDevice(discoverDevices(), DeviceWishes::fromSystem()).device;
    benchmark::AddCustomContext("device", device.name + ", driver " + device.driverVersion);
    const auto storage = parseStorage(environmentVariable("VOXKILN_BENCH_STORAGE").value_or("auto"));
    if (!storage) {
        throw UsageError("VOXKILN_BENCH_STORAGE must be auto, buffer or image");
    }
    Timer timer(device, *storage);
    const std::vector<Workload> rows = workloads(shrink);
    if (describes) {
        std::cout << describe(device, rows) << '\n';
        return 0;
    }
    registerFloors(timer.context(), shrink);
    for (const Workload& workload : rows) {
        for (const bool resident : {true, false}) {
            const std::string name = workload.name + (resident ? "/resident" : "/host");
            benchmark::RegisterBenchmark(name.c_str(), [&timer, workload, resident](benchmark::State& state) {
                timer.time(state, workload, resident);
            })->Unit(benchmark::kMillisecond);
        }
    }
    const Index3 crop{divideRoundingUp(64, shrink), divideRoundingUp(256, shrink),
                      divideRoundingUp(256, shrink)};
    for (const bool cached : {true, false}) {
        benchmark::RegisterBenchmark(
            cached ? "preview_last_step/host" : "preview_both_steps/host",
            [&timer, crop, cached](benchmark::State& state) { timer.timePreview(state, crop, cached); })
            ->Unit(benchmark::kMillisecond);
    }
    benchmark::RegisterBenchmark("preview_stroke/host", [&timer, crop](benchmark::State& state) {
        timer.timeStroke(state, {divideRoundingUp(crop[kZ], 2), crop[kY], crop[kX]});
    })->Unit(benchmark::kMillisecond);
    bool hasJobFailed = false;
    registerJobs(timer.context(), shrink, hasJobFailed);
    benchmark::RunSpecifiedBenchmarks();
    benchmark::Shutdown();
    return timer.failed() || hasJobFailed ? 1 : 0;
}

}  // namespace
}  // namespace voxkiln::bench

int main(int argc, char** argv) {
    try {
        return voxkiln::bench::run(argc, argv);
    } catch (const std::exception& error) {
        std::cerr << "voxkiln-bench: " << error.what() << '\n';
        return 1;
    }
}
