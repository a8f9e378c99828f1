#pragma once

#include <vtkSmartPointer.h>

class QPainter;
class QSize;
class vtkContextDevice2D;

namespace voxkiln {

/// Lets VTK's charts draw with `painter` and in its font. They then need no OpenGL, and are sharp on any
/// screen.
vtkSmartPointer<vtkContextDevice2D> deviceFor(QPainter& painter, const QSize& size);

}  // namespace voxkiln
