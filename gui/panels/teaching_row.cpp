#include "gui/panels/teaching_row.h"

#include <QCheckBox>
#include <QComboBox>
#include <QSpinBox>
#include <QToolButton>

#include "core/ops/classify/forest.h"
#include "core/ops/render/colour_map.h"
#include "gui/dialogs/file_dialogs.h"
#include "gui/model/jobs/saved_models.h"
#include "gui/model/support/app_terms.h"
#include "gui/panels/tool_row.h"
#include "gui/panels/widgets.h"

namespace voxkiln {
namespace {

constexpr int kMostClassButtons = 3;

QIcon swatchOfClass(int label) {
    QPixmap swatch(10, 10);
    swatch.fill(QColor(ColourMap::colourOfHue(ColourMap::hueOfObject(label))));
    return swatch;
}

}  // namespace

TeachingRow::TeachingRow(const Document& document, Tools& tools)
    : document_(document),
      tools_(tools),
      classes_(new QComboBox),
      add_(makeIconButton("add", "Add a class", [&tools] { tools.teachNewClass(); })),
      uncertainty_(new QCheckBox("Uncertainty")),
      save_(makeIconButton("save", "Save the model, to use it on other stacks", [this] { saveModel(); })) {
    setObjectName("teaching");
    QHBoxLayout* row = makeRow({makeLabel("Paint", Tone::Heading), classes_});
    row->setSpacing(4);
    for (int label = 0; label <= kMostClassButtons; ++label) {
        QToolButton* brush = brushes_.emplace_back(makeToolButton(
            "Erase", label == 0 ? "Take strokes back" : "Paint examples of this class", [&tools, label] {
                tools.tool() == Tool::Teach&& tools.paintedClass() == label ? tools.choose(Tool::None)
                                                                            : tools.teach(label);
            }));
        if (label > 0) {
            brush->setIcon(swatchOfClass(label));
            brush->setIconSize({10, 10});
            brush->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
            row->addWidget(brush);
        }
    }
    classes_->setAccessibleName("Class to paint");
    classes_->setSizeAdjustPolicy(QComboBox::AdjustToContents);
    uncertainty_->setToolTip("Light up where the classifier is unsure, which is where to paint next");
    QSpinBox* width = makeBrushWidthBox(tools);
    row->addWidget(add_);
    row->addWidget(brushes_.front());
    row->addStretch(1);
    for (QWidget* widget : std::initializer_list<QWidget*>{width, uncertainty_, save_}) {
        row->addWidget(widget);
    }
    setLayout(row);
    setFixedHeight(width->sizeHint().height());
    connect(classes_, &QComboBox::activated, &tools, [&tools](int index) { tools.teach(index + 1); });
    connect(uncertainty_, &QCheckBox::clicked, &tools, &Tools::setShowsUncertainty);
    connect(&tools, &Tools::changed, this, &TeachingRow::refresh);
    hide();
}

void TeachingRow::refresh() {
    const Teaching& teaching = tools_.teaching();
    setVisible(teaching.applies());
    if (isHidden()) {
        return;
    }
    const std::vector<std::string> names = teaching.classNames();
    const auto count = static_cast<int>(names.size());
    const int inUse = tools_.tool() == Tool::Teach ? tools_.paintedClass() : -1;
    const auto nameOf = [&](int label) {
        return fontMetrics().elidedText(QString::fromStdString(names[label - 1]), Qt::ElideRight,
                                        12 * fontMetrics().averageCharWidth());
    };
    for (int label = 0; label <= kMostClassButtons; ++label) {
        brushes_[label]->setChecked(label == inUse);
        brushes_[label]->setVisible(label == 0 || (label <= count && count <= kMostClassButtons));
        if (label > 0 && label <= count) {
            brushes_[label]->setText(nameOf(label).replace('&', "&&"));
        }
    }
    classes_->clear();
    for (int label = 1; label <= count; ++label) {
        classes_->addItem(swatchOfClass(label), nameOf(label));
    }
    classes_->setCurrentIndex(inUse - 1);
    classes_->setVisible(count > kMostClassButtons);
    add_->setEnabled(count < Forest::kMostClasses);
    uncertainty_->setChecked(tools_.showsUncertainty());
    uncertainty_->setEnabled(!teaching.unpaintedClass());
    save_->setEnabled(teaching.model() != nullptr);
}

void TeachingRow::saveModel() {
    chooseFileToSave(
        *this, "Save Model", {{"Trained model", {kModelExtension}}}, proposedFile(document_, "-model"),
        [this, model = tools_.teaching().model()](const std::filesystem::path& path, bool replace) {
            try {
                writeModel(*model, path, replace);
            } catch (const Error& error) {
                warnOf(*this, "Save Model", "Could not save the model: " + inAppTerms(error));
            }
        });
}

}  // namespace voxkiln
