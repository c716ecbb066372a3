// The kernels of block.h, for any width of vector. The file that includes this has chosen an instruction
// set, and has defined Vector and its operations for it. It has also defined tile_rows and panel_rows: how
// many rows of sums fit in the registers when a tile is two vectors wide, and when a Panel is 1, 2, … strips wide.

#include "block_vectors.h"
// Each of these builds on those above it.
#include "block_sweep.h"
#include "block_step.h"
#include "block_product.h"
#include "block_dense.h"
#include "block_panels.h"
#include "block_pool.h"
#include "block_stage.h"
#include "block_direct.h"
#include "block_transforms.h"
#include "block_winograd.h"
#include "block_convolve.h"

constexpr Kernels all_kernels = {forward, backward, dense, unit_gradients, to_floats, max_pool, unpool, line_max, line_max_gradient, elementwise, sweep, sum_of_squares, adam};
