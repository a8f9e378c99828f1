#pragma once

#include "core/formats/tiff/ome_document.h"
#include "core/formats/tiff/stack.h"

namespace voxkiln {

/// The further axes that OME folds into Z, C and T. Lifetimes, wavelengths and phases become channels, and
/// all others series.
class OmeModulo {
public:
    OmeModulo(const OmeDocument& document, const OmeDocument::Element& image);

    /// A word for each series that the image makes. One empty word if it makes one.
    std::vector<std::string> seriesWords() const;
    /// Makes the stack of the whole image that of one of them.
    void unfold(std::int64_t part, TiffStack& stack) const;

private:
    struct Fold {
        char along = 'Z';
        std::string type;
        std::vector<std::string> labels;
        bool makesChannels = false;
    };

    static void unfoldOne(const Fold& fold, std::int64_t part, TiffStack& stack);

    std::vector<Fold> folds_;
};

}  // namespace voxkiln
