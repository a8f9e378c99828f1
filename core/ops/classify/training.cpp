#include "core/ops/classify/training.h"

#include <bit>
#include <numeric>
#include <random>
#include <utility>

#include "core/base/error.h"
#include "core/base/worker_pool.h"

namespace voxkiln {
namespace {

class TreeGrower {
public:
    TreeGrower(const Examples& examples, std::uint64_t seed)
        : examples_(examples),
          random_(seed),
          order_(examples.features.size()),
          values_(examples.classes.size()) {
        std::iota(order_.begin(), order_.end(), 0);
    }

    /// From as many examples as there are, drawn with replacement.
    std::vector<Forest::Node> grow(std::int64_t depth) {
        std::vector<std::uint32_t> drawn(examples_.classes.size());
        std::ranges::generate(drawn, [&] { return static_cast<std::uint32_t>(random_() % drawn.size()); });
        std::ranges::sort(drawn);
        addNode(drawn, depth);
        return std::move(nodes_);
    }

private:
    static constexpr std::size_t kBins = 64;
    using Counts = std::array<std::int32_t, Forest::kMostClasses>;
    using Members = std::span<std::uint32_t>;

    /// The range of a feature within one node, in equal parts. To sort the values would take ten times as
    /// long.
    struct Bins {
        double low = 0;
        double perUnit = 0;

        std::size_t of(float value) const {
            return std::min(static_cast<std::size_t>((value - low) * perUnit), kBins - 1);
        }
    };

    struct Split {
        double purity = 0;  ///< the higher, the lower the Gini impurity of the two sides
        std::uint32_t feature = 0;
        Bins bins;
        std::size_t lastBin = 0;  ///< of the lower side
    };

    /// Returns false if the feature has one value only.
    bool improve(Split& best, std::uint32_t feature, Members members, const Counts& all) {
        const std::span values = std::span(values_).first(members.size());
        std::ranges::transform(
            members, values.begin(),
            [own = examples_.features[feature].data()](std::uint32_t member) { return own[member]; });
        const auto [low, high] = std::ranges::minmax(values);
        if (low == high) {
            return false;
        }
        const Bins bins{low, kBins / (static_cast<double>(high) - low)};
        std::uint64_t filled = 0;
        for (std::size_t at = 0; at < members.size(); ++at) {
            const std::size_t bin = bins.of(values[at]);
            ++histogram_[bin][examples_.classes[members[at]]];
            filled |= std::uint64_t{1} << bin;
        }
        Counts lower{};
        for (; filled != 0; filled &= filled - 1) {
            const auto bin = static_cast<std::size_t>(std::countr_zero(filled));
            double below = 0;
            double squaresBelow = 0;
            double squaresAbove = 0;
            for (std::size_t each = 0; each < examples_.labels.size(); ++each) {
                const double count = lower[each] += std::exchange(histogram_[bin][each], 0);
                below += count;
                squaresBelow += count * count;
                squaresAbove += (all[each] - count) * (all[each] - count);
            }
            const double above = static_cast<double>(members.size()) - below;
            const double purity = above > 0 ? squaresBelow / below + squaresAbove / above : 0;
            best = purity > best.purity ? Split{purity, feature, bins, bin} : best;
        }
        return true;
    }

    /// Among the square root of the features, drawn at random.
    Split bestSplit(Members members, const Counts& all) {
        Split best;
        auto toTry = static_cast<std::size_t>(std::sqrt(order_.size()));
        for (std::size_t drawn = 0; drawn < order_.size() && toTry > 0; ++drawn) {
            std::swap(order_[drawn], order_[drawn + random_() % (order_.size() - drawn)]);
            toTry -= improve(best, order_[drawn], members, all) ? 1 : 0;
        }
        return best;
    }

    void addNode(Members members, std::int64_t depth) {
        Counts all{};
        for (const std::uint32_t member : members) {
            ++all[examples_.classes[member]];
        }
        const auto commonest = static_cast<std::uint32_t>(std::ranges::max_element(all) - all.begin());
        const Split split =
            depth > 0 && all[commonest] < std::ssize(members) ? bestSplit(members, all) : Split();
        const std::size_t place = nodes_.size();
        if (split.purity == 0) {
            nodes_.push_back({0, commonest});
            return;
        }
        const std::vector<float>& values = examples_.features[split.feature];
        float below = -std::numeric_limits<float>::infinity();
        float above = std::numeric_limits<float>::infinity();
        std::size_t lower = 0;
        for (std::uint32_t& member : members) {
            if (const float value = values[member]; split.bins.of(value) <= split.lastBin) {
                below = std::max(below, value);
                std::swap(member, members[lower++]);
            } else {
                above = std::min(above, value);
            }
        }
        const float middle = std::midpoint(below, above);
        nodes_.push_back({middle < above ? middle : below, split.feature});
        addNode(members.first(lower), depth - 1);
        nodes_[place].setWay(nodes_.size() - place);
        addNode(members.subspan(lower), depth - 1);
        if (nodes_.size() == place + 3 && nodes_[place + 1].link == nodes_[place + 2].link) {
            nodes_[place] = nodes_.back();
            nodes_.resize(place + 1);
        }
    }

    const Examples& examples_;
    std::mt19937_64 random_;
    std::vector<std::uint32_t> order_;  ///< of the features
    std::vector<float> values_;
    std::array<Counts, kBins> histogram_{};
    std::vector<Forest::Node> nodes_;
};

}  // namespace

Forest growForest(const Examples& examples, const ForestSize& size, std::uint64_t seed,
                  const std::function<void(double)>& reportDone) {
    std::vector<std::vector<Forest::Node>> trees(size.trees);
    WorkerPool(std::clamp<std::size_t>(std::thread::hardware_concurrency(), 1, trees.size()))
        .forEach(trees.size(), [&](std::size_t tree, std::size_t lane) {
            trees[tree] = TreeGrower(examples, seed * Forest::kMostTrees + tree).grow(size.depth);
            if (lane == 0) {
                reportDone(static_cast<double>(tree) / static_cast<double>(trees.size()));
            }
        });
    Forest forest{.labels = examples.labels};
    for (const std::vector<Forest::Node>& tree : trees) {
        forest.roots.push_back(static_cast<std::int32_t>(forest.nodes.size()));
        forest.nodes.insert(forest.nodes.end(), tree.begin(), tree.end());
    }
    if (std::ssize(forest.nodes) > Forest::kMostNodes) {
        throw UsageError(
            "the marks follow no pattern, so the forest grows too large; check them, or lower trees= or "
            "depth=");
    }
    return forest;
}

}  // namespace voxkiln
