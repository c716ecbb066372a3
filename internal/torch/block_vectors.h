// Vectors of floats, and the small routines on arrays that the kernels share.

#define UNROLLED _Pragma("GCC unroll 16")

constexpr int lanes = sizeof(Vector) / sizeof(float);
typedef int IntVector __attribute__((vector_size(sizeof(Vector)), aligned(4)));
typedef float UnalignedVector __attribute__((vector_size(sizeof(Vector)), aligned(4)));

INLINE Vector load(const float *from) { return *reinterpret_cast<const UnalignedVector *>(from); }
INLINE void store(float *to, Vector v) { *reinterpret_cast<UnalignedVector *>(to) = v; }
INLINE void add_to(float *to, Vector v) { store(to, load(to) + v); }
INLINE Vector broadcast(float x) { return x - Vector{}; }
INLINE Vector absolute(Vector x) { return Vector(IntVector(x) & 0x7fffffff); }

// A product in bfloat16 takes its terms two at a time, and a pair has the room of one float. These make a vector of pairs
// in two steps, and half a vector from neighbours.
INLINE void begin_pairs(float *to, Vector first) { store(to, pair(first, Vector{})); }
INLINE void end_pairs(float *to, Vector second) { store(to, Vector(IntVector(load(to)) | IntVector(pair(Vector{}, second)))); }
INLINE void store_neighbours(float *to, Vector v) {
  const Vector pairs = pair_neighbours(v, v);
  std::memcpy(to, &pairs, sizeof(Vector) / 2);
}

int ceil_div(int a, int b) { return (a + b - 1) / b; }

// Each round interleaves the first half of the rows with the second, and log₂ lanes such rounds transpose.
INLINE void transpose(Vector (&square)[lanes]) {
  UNROLLED for (int size = 1; size < lanes; size *= 2) {
    Vector next[lanes];
    UNROLLED for (int i = 0; i < lanes / 2; i++) interleave(square[i], square[i + lanes / 2], next[2 * i], next[2 * i + 1]);
    UNROLLED for (int i = 0; i < lanes; i++) square[i] = next[i];
  }
}

void transpose(const float *from, int rows, int columns, float *to) {
  for (long i = 0; i < rows; i += lanes)
    for (long j = 0; j < columns; j += lanes) {
      Vector square[lanes];
      UNROLLED for (int k = 0; k < lanes; k++) square[k] = load_first(from + (i + k) * columns + j, i + k < rows ? columns - j : 0);
      transpose(square);
      UNROLLED for (int k = 0; k < lanes; k++)
        if (j + k < columns) store_first(to + (j + k) * rows + i, square[k], rows - i);
    }
}

// The length is whole vectors.
void add_array(const float *from, long n, float *to) {
  for (long i = 0; i < n; i += lanes) add_to(to + i, load(from + i));
}

// Adds each row of a matrix to sums. The columns are whole vectors.
void add_rows(const float *matrix, long rows, int columns, float *sums) {
  for (int j = 0; j < columns; j += lanes) {
    Vector partial[4] = {};  // so that no addition waits for the one before
    long i = 0;
    for (; i + 4 <= rows; i += 4)
      UNROLLED for (int k = 0; k < 4; k++) partial[k] += load(matrix + (i + k) * columns + j);
    for (; i < rows; i++) partial[0] += load(matrix + i * columns + j);
    add_to(sums + j, partial[0] + partial[1] + partial[2] + partial[3]);
  }
}
