#include "gui/view/painter_device.h"

#include <vtkBrush.h>
#include <vtkContextDevice2D.h>
#include <vtkMatrix3x3.h>
#include <vtkPen.h>
#include <vtkStdString.h>
#include <vtkTextProperty.h>
#include <vtkVersionMacros.h>

#include <QPainter>
#include <QSet>
#include <vector>

namespace voxkiln {
namespace {

/// Has what lines, points, bars, axes and legends draw with. VTK's y runs upwards.
class PainterDevice final : public vtkContextDevice2D {
public:
    PainterDevice(QPainter& painter, const QSize& size) : painter_(painter) {
        Geometry[0] = size.width();
        Geometry[1] = size.height();
        InitializeObjectBase();
    }

    void DrawPoly(float* points, int count, unsigned char* /*colours*/, int /*parts*/) override {
        drawSegments(points, count, 1);
    }
    void DrawLines(float* points, int count, unsigned char* /*colours*/, int /*parts*/) override {
        drawSegments(points, count, 2);
    }
    void DrawPoints(float* points, int count, unsigned char* /*colours*/, int /*parts*/) override {
        painter_.setPen(QPen(colourOf(Pen->GetColorObject()), Pen->GetWidth(), Qt::SolidLine, Qt::RoundCap));
        // A million points lie on far fewer pixels.
        QSet<QPoint> drawn;
        for (const QPointF& point : onScreen(points, count)) {
            if (const QPoint cell = (point / 2).toPoint(); !drawn.contains(cell)) {
                drawn.insert(cell);
                painter_.drawPoint(point);
            }
        }
    }
    void DrawMarkers(int /*shape*/, bool /*highlight*/, float* points, int count, unsigned char* colours,
                     int parts) override {
        DrawPoints(points, count, colours, parts);
    }
    void DrawQuad(float* points, int count) override {
        painter_.setPen(Qt::NoPen);
        painter_.setBrush(colourOf(Brush->GetColorObject()));
        painter_.drawPolygon(onScreen(points, count));
    }
    void DrawQuadStrip(float* points, int count) override {
        for (int first = 0; first + 4 <= count; first += 2, points += 4) {
            std::array quad{points[0], points[1], points[2], points[3],
                            points[6], points[7], points[4], points[5]};
            DrawQuad(quad.data(), 4);
        }
    }

    void DrawString(float* point, const vtkStdString& text) override {
        painter_.save();
        painter_.translate(onScreen(point, 1).front());
        painter_.rotate(-TextProp->GetOrientation());
        const double* colour = TextProp->GetColor();
        painter_.setPen(QColor::fromRgbF(static_cast<float>(colour[0]), static_cast<float>(colour[1]),
                                         static_cast<float>(colour[2])));
        painter_.drawText(justified(text), Qt::AlignCenter | Qt::TextDontClip, QString::fromStdString(text));
        painter_.restore();
    }
    void ComputeStringBounds(const vtkStdString& text, float* bounds) override {
        ComputeJustifiedStringBounds(text.c_str(), bounds);
        bounds[0] = bounds[1] = 0;
    }
    void ComputeJustifiedStringBounds(const char* text, float* bounds) override {
        const QRectF turned = QTransform().rotate(-TextProp->GetOrientation()).mapRect(justified(text));
        std::ranges::transform(std::array{turned.left(), -turned.bottom(), turned.width(), turned.height()},
                               bounds, [](double length) { return static_cast<float>(length); });
    }

    void SetMatrix(vtkMatrix3x3* matrix) override { transforms_.back() = transformOf(*matrix); }
    void MultiplyMatrix(vtkMatrix3x3* matrix) override {
        transforms_.back() = transformOf(*matrix) * transforms_.back();
    }
    void GetMatrix(vtkMatrix3x3* matrix) override {
        const QTransform& now = transforms_.back();
        matrix->DeepCopy(
            std::array{now.m11(), now.m21(), now.dx(), now.m12(), now.m22(), now.dy(), 0.0, 0.0, 1.0}.data());
    }
    void PushMatrix() override { transforms_.push_back(transforms_.back()); }
    void PopMatrix() override { transforms_.pop_back(); }
    void SetClipping(int* area) override {
        clip_ = {area[0], Geometry[1] - area[1] - area[3], area[2], area[3]};
    }
    void EnableClipping(bool clips) override {
        painter_.setClipRect(clip_, clips ? Qt::ReplaceClip : Qt::NoClip);
    }

    // Our charts use none of these.
    // NOLINTBEGIN(readability-named-parameter)
    void DrawPointSprites(vtkImageData*, float*, int, unsigned char*, int) override {}
    void DrawEllipseWedge(float, float, float, float, float, float, float, float) override {}
    void DrawEllipticArc(float, float, float, float, float, float) override {}
    void DrawMathTextString(float*, const vtkStdString&) override {}
    void DrawImage(float*, float, vtkImageData*) override {}
    void DrawImage(const vtkRectf&, vtkImageData*) override {}
    void SetColor4(unsigned char*) override {}
    void SetTexture(vtkImageData*, int) override {}
    void SetPointSize(float) override {}
    void SetLineWidth(float) override {}
    void SetLineType(int) override {}
#if VTK_MAJOR_VERSION == 9 && VTK_MINOR_VERSION < 2
    void DrawString(float*, const vtkUnicodeString&) override {}
    void ComputeStringBounds(const vtkUnicodeString&, float*) override {}
#endif
    // NOLINTEND(readability-named-parameter)

private:
    static QColor colourOf(const vtkColor4ub& colour) {
        return {colour[0], colour[1], colour[2], colour[3]};
    }
    static QTransform transformOf(const vtkMatrix3x3& matrix) {
        return {matrix.GetElement(0, 0), matrix.GetElement(1, 0), matrix.GetElement(0, 1),
                matrix.GetElement(1, 1), matrix.GetElement(0, 2), matrix.GetElement(1, 2)};
    }

    QPolygonF onScreen(const float* points, int count) const {
        QPolygonF mapped(count);
        for (QPointF& point : mapped) {
            point = transforms_.back().map(QPointF(points[0], points[1]));
            point.setY(Geometry[1] - point.y());
            points += 2;
        }
        return mapped;
    }

    /// One by one: Qt takes long to stroke a path that crosses itself often.
    void drawSegments(const float* points, int count, int stride) {
        if (Pen->GetLineType() == vtkPen::NO_PEN) {
            return;
        }
        painter_.setPen(QPen(colourOf(Pen->GetColorObject()), Pen->GetWidth(), Qt::SolidLine, Qt::RoundCap));
        const QPolygonF ends = onScreen(points, count);
        for (int end = 1; end < count; end += stride) {
            painter_.drawLine(ends[end - 1], ends[end]);
        }
    }

    /// Around the point that the text is drawn at.
    QRectF justified(const std::string& text) const {
        const QSizeF size = painter_.fontMetrics().size(0, QString::fromStdString(text));
        return {{-size.width() * TextProp->GetJustification() / VTK_TEXT_RIGHT,
                 -size.height() * (VTK_TEXT_TOP - TextProp->GetVerticalJustification()) / VTK_TEXT_TOP},
                size};
    }

    QPainter& painter_;
    std::vector<QTransform> transforms_{QTransform()};
    QRect clip_;
};

}  // namespace

vtkSmartPointer<vtkContextDevice2D> deviceFor(QPainter& painter, const QSize& size) {
    return vtkSmartPointer<vtkContextDevice2D>::Take(new PainterDevice(painter, size));
}

}  // namespace voxkiln
