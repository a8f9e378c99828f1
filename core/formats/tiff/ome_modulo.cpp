#include "core/formats/tiff/ome_modulo.h"

#include <utility>

#include "core/base/text.h"
#include "core/formats/acquisition/stated_times.h"
#include "core/formats/limits.h"

namespace voxkiln {
namespace {

constexpr double kLongestModulo = 1 << 12;

std::vector<std::string> moduloLabels(const OmeDocument::Element& fold) {
    std::vector<std::string> labels;
    for (const OmeDocument::Element& label : OmeDocument::children(fold, "Label")) {
        labels.push_back(shortenedName(label.child_value()));
    }
    const double start = parseNumber(fold.attribute("Start").value()).value_or(NAN);
    const double step = parseNumber(fold.attribute("Step").value()).value_or(1);
    const double last = (parseNumber(fold.attribute("End").value()).value_or(NAN) - start) / step + 1e-6;
    if (labels.empty() && last < kLongestModulo) {
        while (static_cast<double>(labels.size()) <= last) {
            labels.push_back(formatNumber(start + static_cast<double>(labels.size()) * step, 6));
        }
    }
    return labels;
}

template <class Value>
std::vector<Value> pickedChannels(const std::vector<Value>& values, const std::vector<std::int64_t>& picks) {
    std::vector<Value> picked;
    for (const std::int64_t pick : picks) {
        if (pick < std::ssize(values)) {
            picked.push_back(values[pick]);
        }
    }
    return picked;
}

}  // namespace

OmeModulo::OmeModulo(const OmeDocument& document, const OmeDocument::Element& image) {
    const OmeDocument::Element pixels = OmeDocument::child(image, "Pixels");
    double parts = 1;
    // Older files refer to it from the Pixels.
    for (const OmeDocument::Element& owner : {image, pixels}) {
        for (const OmeDocument::Element& reference : OmeDocument::children(owner, "AnnotationRef")) {
            const OmeDocument::Element modulo = document.moduloWithId(reference.attribute("ID").value());
            for (const char along : {'C', 'Z', 'T'}) {
                const OmeDocument::Element element =
                    OmeDocument::child(modulo, std::string("ModuloAlong") + along);
                Fold fold{along, shortenedName(element.attribute("Type").value()), moduloLabels(element)};
                fold.makesChannels = fold.type == "lifetime" || fold.type == "lambda" || fold.type == "phase";
                const bool isNew = std::ranges::count(folds_, along, &Fold::along) == 0;
                if (isNew && fold.labels.size() > 1 && (along != 'C' || !fold.makesChannels)) {
                    parts *= static_cast<double>(fold.labels.size());
                    if (parts > kLongestModulo ||
                        document.count(pixels, (std::string("Size") + along).c_str(), 1) %
                                std::ssize(fold.labels) !=
                            0) {
                        throw cannotRead(document.path(),
                                         std::string("its OME metadata folds an axis into ") + along +
                                             " that does not fit, or is too long");
                    }
                    folds_.push_back(std::move(fold));
                }
            }
        }
    }
    std::ranges::stable_sort(folds_, {}, [](const Fold& fold) { return fold.along != 'C'; });
}

std::vector<std::string> OmeModulo::seriesWords() const {
    std::vector<std::string> words{""};
    for (const Fold& fold : folds_) {
        if (!fold.makesChannels) {
            const std::vector<std::string> faster = std::exchange(words, {});
            for (const std::string& label : fold.labels) {
                for (const std::string& word : faster) {
                    words.push_back(join({word, fold.type, label}, " "));
                }
            }
        }
    }
    return words;
}

void OmeModulo::unfold(std::int64_t part, TiffStack& stack) const {
    for (const Fold& fold : folds_) {
        const std::int64_t count = fold.makesChannels ? 1 : std::ssize(fold.labels);
        if (stack.grid.along(fold.along) % std::ssize(fold.labels) == 0) {
            unfoldOne(fold, part % count, stack);
        }
        part /= count;
    }
}

void OmeModulo::unfoldOne(const Fold& fold, std::int64_t part, TiffStack& stack) {
    const std::int64_t count = std::ssize(fold.labels);
    const std::int64_t added = fold.makesChannels ? count : 1;
    const std::int64_t samples = stack.pages.front().format.samples;
    const PageGrid folded = stack.grid;
    const std::vector<TiffPage> pages = std::exchange(stack.pages, {});
    stack.grid.order = "TCZ";
    stack.grid.along(fold.along) /= count;
    stack.grid.c *= added;
    const auto sourceOf = [&](const Index3& plane) {
        PageGrid at{plane[0], plane[1] / added, plane[2]};
        at.along(fold.along) = at.along(fold.along) * count + part + plane[1] % added;
        return at;
    };
    forEachVoxelOf(Box3::of({stack.grid.t, stack.grid.c, stack.grid.z}), [&](const Index3& plane) {
        const PageGrid at = sourceOf(plane);
        stack.pages.push_back(pages[folded.indexOf(at.t, at.c, at.z)]);
    });

    FileContents& contents = stack.contents;
    if (stack.grid.c * samples > kMostChannels) {
        return;
    }
    std::vector<std::int64_t> picks;
    for (std::int64_t c = 0; c < stack.grid.c * samples; ++c) {
        picks.push_back(sourceOf({0, c / samples, 0}).c * samples + c % samples);
    }
    contents.channelNames = pickedChannels(contents.channelNames, picks);
    contents.channelColours = pickedChannels(contents.channelColours, picks);
    if (!contents.optics.isUniform()) {
        contents.optics = PerChannel(pickedChannels(contents.optics.list(1), picks));
    }
    if (fold.makesChannels) {
        contents.channelNames.resize(picks.size());
        for (std::int64_t c = 0; c < std::ssize(picks); ++c) {
            contents.channelNames[c] =
                trim(join({contents.channelNames[c], fold.type, fold.labels[c / samples % count]}, " "));
        }
    }
    if (fold.along == 'T') {
        std::vector<double> stamps;
        for (std::int64_t t = part; t < std::ssize(contents.timing.stamps); t += count) {
            stamps.push_back(contents.timing.stamps[t]);
        }
        contents.timing = statedTiming(std::move(stamps), contents.timing.interval);
    }
}

}  // namespace voxkiln
