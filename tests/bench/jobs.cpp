#include "tests/bench/jobs.h"

#include <benchmark/benchmark.h>

#include <fstream>
#include <random>

#include "core/base/platform.h"
#include "core/ops/engine/grids.h"
#include "core/pipeline/evaluator.h"
#include "core/volume/memory_source.h"

namespace voxkiln::bench {
namespace {

constexpr Index3 kWholeSize{128, 1024, 1024};
constexpr Vector3 kVoxelSize{0.5, 0.2, 0.2};
constexpr double kNuclei = 3000;
constexpr double kRadius = 3;

struct Job {
    std::string name;
    std::vector<std::string> steps;
    double leastRows = 0;             ///< of its table, for each nucleus
    std::vector<std::string> before;  ///< they make its input, and are not timed
};

std::vector<Job> allJobs() {
    const std::string blur = "gaussian sigma=1";
    const std::string mask = "threshold value=300";
    const std::string measure = "measure intensity=source";
    return {{"job_nuclei", {"nuclei diameter=6um", measure}, 2800 / kNuclei},
            {"job_split", {blur, mask, "split", measure}, 0.8},
            {"job_measure", {blur, mask, "label", measure}, 0.3},
            {"job_spots", {"spots sigma=1.5 threshold=30"}, 0.1},
            {"job_normalize", {"normalize low=1 high=99.9"}},
            {"job_tv50", {"tv weight=20 iterations=50"}},
            {"job_rl20", {"richardson_lucy model=gaussian sigma=3,2,2 iterations=20 acceleration=none"}},
            {"objects_distance", {"distance"}, 0, {blur, mask}},
            {"objects_label", {"label"}, 0, {blur, mask}},
            {"objects_split", {"split"}, 0, {blur, mask}},
            {"objects_measure", {"measure intensity=specimen.raw"}, 0.3, {blur, mask, "label"}}};
}

class JobTimer {
public:
    JobTimer(Context& context, std::int64_t shrink) : context_(context) {
        std::ranges::transform(kWholeSize, size_.begin(),
                               [&](std::int64_t length) { return divideRoundingUp(length, shrink); });
    }

    void time(benchmark::State& state, const Job& job) {
        if (specimen_.bytes().empty()) {
            loadSpecimen();
        }
        const Volume input = job.before.empty() ? specimen_ : run(specimen_, job.before).volume;
        const auto rows = static_cast<double>(run(input, job.steps).table.rowCount());
        // In a shrunk specimen, more of the nuclei are cut by the edge.
        if (rows < std::floor(job.leastRows * nuclei() * (size_ == kWholeSize ? 1 : 0.5))) {
            throw Error("wrong result: only " + std::to_string(std::llround(rows)) + " rows");
        }
        for ([[maybe_unused]] const auto iteration : state) {
            run(input, job.steps);
        }
        state.counters["rows"] = rows;
    }

private:
    double nuclei() const {
        return kNuclei * static_cast<double>(product(size_)) / static_cast<double>(product(kWholeSize));
    }

    VolumeInfo described(DType dtype) const {
        return VolumeInfo::of({.space = size_}, dtype, {kVoxelSize[kZ], kVoxelSize[kY], kVoxelSize[kX]});
    }

    /// With a new evaluator, which has measured nothing.
    Evaluation run(const Volume& input, const std::vector<std::string>& steps) const {
        Pipeline pipeline;
        for (const std::string& step : steps) {
            pipeline.steps.push_back(parseStep(registry_, step));
        }
        const Graph graph(registry_, pipeline, std::make_shared<MemorySource>(input),
                          [this](const std::string&) { return std::make_shared<MemorySource>(specimen_); });
        return Evaluator(context_, MemoryBudget::forDevice(context_.device()))
            .evaluate(graph.result(), Box::of(graph.result().info.shape));
    }

    Volume balls() const {
        Volume mask(described(DType::UInt8));
        const std::span voxels = mask.voxels<std::uint8_t>();
        std::ranges::fill(voxels, 0);
        const Index3 reach =
            rounded({kRadius / kVoxelSize[kZ], kRadius / kVoxelSize[kY], kRadius / kVoxelSize[kX]});
        std::mt19937_64 random(1);  // NOLINT(cert-msc*): the same specimen each time
        for (std::int64_t ball = 0; ball < std::llround(nuclei()); ++ball) {
            const Index3 centre =
                voxelAt(static_cast<std::int64_t>(random() % voxels.size()), Box3::of(size_));
            forEachVoxelOf(intersection(Box3::at(centre, {1, 1, 1}).grown(reach, reach), Box3::of(size_)),
                           [&](const Index3& at) {
                               const auto along = [&](Axis axis) {
                                   return static_cast<double>(at[axis] - centre[axis]) * kVoxelSize[axis];
                               };
                               voxels[offsetOf(at, size_)] |=
                                   std::hypot(along(kZ), along(kY), along(kX)) < kRadius ? 1 : 0;
                           });
        }
        return mask;
    }

    void loadSpecimen() {
        const std::string path = environmentVariable("VOXKILN_BENCH_SPECIMEN").value_or("");
        const auto bytes = static_cast<std::streamsize>(described(DType::UInt16).bytes());
        if (std::ifstream file(path, std::ios::binary); file) {
            Volume read(described(DType::UInt16));
            if (!file.read(reinterpret_cast<char*>(read.bytes().data()), bytes) || file.peek() != EOF) {
                throw Error("the specimen is not " + formatSize(size_) + " voxels of uint16");
            }
            specimen_ = read;
            return;
        }
        specimen_ = run(balls(), {"gaussian sigma=1", "expression formula=100+400*a",
                                  "poisson_noise mean=step2 dtype=uint16"})
                        .volume;
        std::ofstream(path, std::ios::binary)
            .write(reinterpret_cast<const char*>(specimen_.bytes().data()), bytes);
    }

    Context& context_;
    Registry registry_ = Registry::builtIn();
    Index3 size_{};
    Volume specimen_;
};

}  // namespace

void registerJobs(Context& context, std::int64_t shrink, bool& failed) {
    const auto timer = std::make_shared<JobTimer>(context, shrink);
    for (const Job& job : allJobs()) {
        benchmark::RegisterBenchmark((job.name + "/host").c_str(), [timer, job,
                                                                    &failed](benchmark::State& state) {
            try {
                timer->time(state, job);
            } catch (const Error& error) {
                failed = true;
                state.SkipWithError(error.what());
            }
        })->Unit(benchmark::kMillisecond);
    }
}

}  // namespace voxkiln::bench
