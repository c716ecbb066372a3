// The CPU's counterpart of a CUDA graph. While work is recorded, libtorch still works out its
// gradients, and each operation that results becomes a step on fixed addresses. A replay runs only those steps.
#pragma once

#include <functional>

// A step must hold all that it needs by value, and no tensor, whose memory could then not be used again.
using Step = std::function<void()>;

// Runs a step, and adds it to the recording if one is being made.
void perform(Step step);
