#include "gui/view/volume_renderer.h"

#include <vtkCamera.h>
#include <vtkColorTransferFunction.h>
#include <vtkCommand.h>
#include <vtkGPUVolumeRayCastMapper.h>
#include <vtkGenericOpenGLRenderWindow.h>
#include <vtkImageData.h>
#include <vtkMatrix4x4.h>
#include <vtkNew.h>
#include <vtkPiecewiseFunction.h>
#include <vtkPointData.h>
#include <vtkRenderer.h>
#include <vtkShaderProperty.h>
#include <vtkSmartPointer.h>
#include <vtkUniforms.h>
#include <vtkUnsignedCharArray.h>
#include <vtkUnsignedShortArray.h>
#include <vtkVolume.h>
#include <vtkVolumeProperty.h>

#include <QOffscreenSurface>
#include <QOpenGLContext>
#include <QOpenGLFunctions>
#include <algorithm>
#include <cmath>

#include "core/base/error.h"
#include "gui/view/ray_shading.h"

namespace voxkiln {
namespace {

/// VTK counts x, y, z.
std::array<double, 3> xyz(const Vector3& vector, double factor = 1) {
    return {vector[kX] * factor, vector[kY] * factor, vector[kZ] * factor};
}

/// VTK would search all voxels for their range, which our ray shading does not use.
class ShadeArray : public vtkUnsignedShortArray {
protected:
    void ComputeFiniteRange(double* range, int /*component*/) override {
        range[0] = 0;
        range[1] = VolumeShades::kBrightest;
    }
};

/// VTK draws the space between voxel centres, so an axis of one voxel is doubled to give it a thickness.
void copyToImage(const std::vector<std::uint16_t>& shades, const VolumeInfo& grid, int channels,
                 vtkImageData& image) {
    const Index3& size = grid.shape.space;
    const Vector3 steps = grid.placement.steps();
    const auto drawn = [&](Axis axis) { return static_cast<int>(std::max<std::int64_t>(size[axis], 2)); };
    const auto origin = [&](Axis axis) { return size[axis] == 1 ? -steps[axis] / 2 : 0; };
    image.SetDimensions(drawn(kX), drawn(kY), drawn(kZ));
    image.SetSpacing(xyz(steps).data());
    image.SetOrigin(origin(kX), origin(kY), origin(kZ));
    const auto array = vtkSmartPointer<ShadeArray>::Take(new ShadeArray);
    array->SetNumberOfComponents(channels);
    array->SetNumberOfTuples(image.GetNumberOfPoints());
    image.GetPointData()->SetScalars(array);
    auto* target = static_cast<std::uint16_t*>(image.GetScalarPointer());
    const std::int64_t rowLength = size[kX] * channels;
    for (std::int64_t z = 0; z < drawn(kZ); ++z) {
        for (std::int64_t y = 0; y < drawn(kY); ++y) {
            const std::uint16_t* row = shades.data() + (z % size[kZ] * size[kY] + y % size[kY]) * rowLength;
            for (std::int64_t copy = 0; copy < drawn(kX) / size[kX]; ++copy) {
                target = std::copy_n(row, rowLength, target);
            }
        }
    }
}

/// What is left of `placement` once the image has taken its steps as spacing.
void copyToMatrix(const Placement& placement, vtkMatrix4x4& matrix) {
    const Vector3 steps = placement.steps();
    for (const Axis row : kAxes) {
        for (const Axis column : kAxes) {
            matrix.SetElement(kX - row, kX - column, placement.rows[row][column] / steps[column]);
        }
        matrix.SetElement(kX - row, 3, placement.rows[row][3]);
    }
}

/// A context that is current on this thread for as long as it lives.
struct CurrentContext {
    explicit CurrentContext(QOffscreenSurface& surface) {
        if (!context.create() || !context.makeCurrent(&surface)) {
            throw Error("the graphics driver gave no OpenGL context; updating it may help");
        }
    }

    QOpenGLContext context;
};

}  // namespace

struct VolumeRenderer::Parts {
    Parts(QOffscreenSurface& surface, const QColor& background) : gl(surface) {
        window->SetFrameBlitModeToNoBlit();
        window->SetMultiSamples(0);
        window->SetOwnContext(0);
        window->SetIsCurrent(true);
        window->SetReadyForRendering(true);
        window->OpenGLInitContext();
        window->OpenGLInitState();
        window->AddRenderer(renderer);
        renderer->SetBackground(background.redF(), background.greenF(), background.blueF());
        renderer->GetActiveCamera()->ParallelProjectionOn();
        renderer->AddVolume(volume);
        volume->GetProperty()->SetInterpolationTypeToLinear();
        // The ray shading has tables of its own, but the mapper insists on these.
        for (const double shade : {0.0, VolumeShades::kBrightest}) {
            colours->AddRGBPoint(shade, 0, 0, 0);
            opacity->AddPoint(shade, 0);
        }
        for (int channel = 0; channel < static_cast<int>(kMostVolumeChannels); ++channel) {
            volume->GetProperty()->SetColor(channel, colours);
            volume->GetProperty()->SetScalarOpacity(channel, opacity);
        }

        QOpenGLFunctions& functions = *gl.context.functions();
        functions.glGetIntegerv(GL_MAX_3D_TEXTURE_SIZE, &textureLimit);
        const QString name(reinterpret_cast<const char*>(functions.glGetString(GL_RENDERER)));
        inSoftware = std::ranges::any_of(std::array{"llvmpipe", "softpipe", "Basic Render"},
                                         [&](const char* software) { return name.contains(software); });
    }

    ~Parts() { window->Finalize(); }

    void noteFailure() { failed = true; }

    void makeMapper() {
        if (mapper != nullptr) {
            mapper->ReleaseGraphicsResources(window);
        }
        mapper = vtkSmartPointer<vtkGPUVolumeRayCastMapper>::New();
        mapper->AutoAdjustSampleDistancesOff();
        mapper->AddObserver(vtkCommand::ErrorEvent, this, &Parts::noteFailure);
        volume->SetMapper(mapper);
    }

    void loadVoxels(const std::vector<std::uint16_t>& voxels, const VolumeInfo& grid, int channels) {
        // A mapper keeps tables for the channels that it first saw, and crashes on more.
        if (std::exchange(channelsOfMapper, channels) != channels) {
            makeMapper();
        }
        const vtkNew<vtkImageData> image;
        copyToImage(voxels, grid, channels, *image);
        mapper->SetInputData(image);
        const vtkNew<vtkMatrix4x4> matrix;
        copyToMatrix(grid.placement, *matrix);
        volume->SetUserMatrix(matrix);
        diagonal = image->GetLength();
        // A few planes would be almost transparent if light were lost by the diagonal.
        const double* bounds = image->GetBounds();
        shadingLength = std::min(
            diagonal, 12 * std::min({bounds[1] - bounds[0], bounds[3] - bounds[2], bounds[5] - bounds[4]}));
        // A ray that strides no further than a voxel passes no thin structure by.
        rayStep = std::max(std::ranges::min(grid.placement.steps()), diagonal / 1024);
    }

    void useShading(const RayShading& code) {
        if (std::exchange(shading, code) == code) {
            return;
        }
        vtkShaderProperty& shaders = *volume->GetShaderProperty();
        shaders.AddFragmentShaderReplacement("//VTK::Shading::Dec", true, code.declarations, false);
        shaders.AddFragmentShaderReplacement("//VTK::Shading::Init", true, code.start, false);
        shaders.AddFragmentShaderReplacement("//VTK::Shading::Impl", true, code.eachSample, false);
        shaders.AddFragmentShaderReplacement("//VTK::Shading::Exit", true, code.end, false);
    }

    void aim(const Camera& camera, double height) {
        // The eye stays outside the volume, wherever the camera's centre has been moved to.
        const std::array<double, 3> focus = xyz(camera.centre);
        const double* middle = volume->GetCenter();
        const double distance = volume->GetLength() +
                                std::hypot(focus[0] - middle[0], focus[1] - middle[1], focus[2] - middle[2]);
        const std::array<double, 3> back = xyz(camera.forward, -distance);
        vtkCamera& eye = *renderer->GetActiveCamera();
        eye.SetFocalPoint(focus.data());
        eye.SetPosition(focus[0] + back[0], focus[1] + back[1], focus[2] + back[2]);
        eye.SetViewUp(xyz(camera.down, -1).data());
        eye.SetParallelScale(height / 2 / camera.pixelsPerUnit);
        eye.SetClippingRange(volume->GetLength() / 4, 2 * distance);
    }

    CurrentContext gl;  ///< first, so that it outlives VTK's objects
    int textureLimit = 0;
    bool inSoftware = false;
    bool failed = false;
    double diagonal = 1;
    double shadingLength = 1;
    double rayStep = 1;
    VolumeScene scene;
    VolumeShades shades;
    RayShading shading;
    vtkNew<vtkGenericOpenGLRenderWindow> window;
    vtkNew<vtkRenderer> renderer;
    vtkSmartPointer<vtkGPUVolumeRayCastMapper> mapper;
    int channelsOfMapper = 0;
    vtkNew<vtkVolume> volume;
    vtkNew<vtkColorTransferFunction> colours;
    vtkNew<vtkPiecewiseFunction> opacity;
};

VolumeRenderer::VolumeRenderer(QOffscreenSurface& surface, QRgb background)
    : parts_(std::make_unique<Parts>(surface, background)) {}

VolumeRenderer::~VolumeRenderer() = default;

int VolumeRenderer::textureLimit() const {
    return parts_->textureLimit;
}

bool VolumeRenderer::isInSoftware() const {
    return parts_->inSoftware;
}

void VolumeRenderer::load(const VolumeScene& scene) {
    const VolumeInfo& grid = scene.channels.front().stack.volume.info();
    if (std::ranges::max(grid.shape.space) > parts_->textureLimit) {
        throw Error("it is longer than the graphics card allows");
    }
    if (const auto voxels = parts_->shades.update(scene)) {
        parts_->loadVoxels(*voxels, grid, static_cast<int>(scene.parts()));
    }
    parts_->useShading(RayShading::of(scene));
    parts_->scene = scene;
}

QImage VolumeRenderer::draw(const Shot& shot) {
    Parts& parts = *parts_;
    const QSize size = (shot.size * shot.raysPerPixel).toSize().expandedTo({2, 2});
    const double step = parts.rayStep * shot.rayStride;
    const RayTable table = rayTableOf(parts.scene, parts.shades, step / parts.shadingLength);
    parts.volume->GetShaderProperty()->GetFragmentCustomUniforms()->SetUniform4fv(
        RayShading::kTableName, static_cast<int>(table.size()),
        reinterpret_cast<const float(*)[4]>(table.data()));
    parts.mapper->SetSampleDistance(static_cast<float>(step));
    parts.aim(shot.camera, shot.size.height());
    parts.window->SetSize(size.width(), size.height());
    parts.window->Render();

    const vtkNew<vtkUnsignedCharArray> pixels;
    const int read = parts.window->GetRGBACharPixelData(0, 0, size.width() - 1, size.height() - 1, 1, pixels);
    if (std::exchange(parts.failed, false) || read != VTK_OK) {
        throw Error("the graphics driver could not draw the volume; updating it may help");
    }
    return QImage(pixels->GetPointer(0), size.width(), size.height(), QImage::Format_RGBX8888)
        .mirrored()
        .convertToFormat(QImage::Format_RGB32);
}

}  // namespace voxkiln
