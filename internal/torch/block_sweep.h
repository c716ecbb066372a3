// The Sweep of block.h.

template <typename Function>
INLINE void map_vectors(long n, float *result, const float *a, const float *b, const float *c, Function f) {
  long i = 0;
  for (; i + lanes <= n; i += lanes) store(result + i, f(load(a + i), load(b + i), load(c + i)));
  if (i < n) store_first(result + i, f(load_first(a + i, n - i), load_first(b + i, n - i), load_first(c + i, n - i)), n - i);
}

// Makes an Elementwise of an expression in the vectors a, b and c.
#define OF_VECTORS(expression)                                                                        \
  [](long n, float *result, const float *x, const float *y, const float *z) {                         \
    map_vectors(n, result, x, y, z, [](Vector a, Vector b, Vector c) -> Vector { return expression; }); \
  }

INLINE Vector sigmoid(Vector x) { return 1 / (1 + exponential(-x)); }

// GELU is x·½(1 + tanh u), which is x·sigmoid(2u), with u = √(2/π)·(x + 0.044715x³).
constexpr float gelu_linear = 2 * 0.7978845608f, gelu_cubic = gelu_linear * 0.044715f;
INLINE Vector gelu_gate(Vector x) { return sigmoid(x * (gelu_linear + gelu_cubic * x * x)); }
INLINE Vector gelu_slope(Vector x) {
  const Vector gate = gelu_gate(x);
  return gate + x * gate * (1 - gate) * (gelu_linear + 3 * gelu_cubic * x * x);
}

// The operands are in the order of libtorch's operation of that name. A condition is 1 or 0. As there, NaN passes through.
Elementwise elementwise(const char *name) {
  static constexpr Vector zero = {}, one = zero + 1;
  static const std::pair<const char *, Elementwise> functions[] = {
      {"zero", OF_VECTORS(zero)},
      {"fill", OF_VECTORS(b)},
      {"copy", OF_VECTORS(b)},
      {"add", OF_VECTORS(multiply_add(c, b, a))},
      {"sub", OF_VECTORS(multiply_add(-c, b, a))},
      {"mul", OF_VECTORS(a * b)},
      {"div", OF_VECTORS(a / b)},
      {"neg", OF_VECTORS(-a)},
      {"abs", OF_VECTORS(absolute(a))},
      {"sgn", OF_VECTORS((a > 0 ? one : zero) - (a < 0 ? one : zero))},
      {"lerp", OF_VECTORS(c < 0.5f ? multiply_add(c, b - a, a) : multiply_add(c - 1, b - a, b))},
      {"sqrt", OF_VECTORS(square_root(a))},
      {"exp", OF_VECTORS(exponential(a))},
      {"log", OF_VECTORS(logarithm(a))},
      {"tanh", OF_VECTORS(hyperbolic_tangent(a))},
      {"tanh_backward", OF_VECTORS(a * (1 - b * b))},
      {"sigmoid", OF_VECTORS(sigmoid(a))},
      {"sigmoid_backward", OF_VECTORS(a * (1 - b) * b)},
      {"gelu", OF_VECTORS(a * gelu_gate(a))},
      {"gelu_backward", OF_VECTORS(a * gelu_slope(b))},
      {"relu", OF_VECTORS(maximum(zero, a))},
      {"threshold_backward", OF_VECTORS(b <= c ? zero : a)},
      {"huber_loss", OF_VECTORS(absolute(a - b) < 1 ? 0.5f * (a - b) * (a - b) : absolute(a - b) - 0.5f)},
      {"huber_loss_backward", OF_VECTORS(a * (b - c < -1 ? -one : b - c > 1 ? one : b - c))},
      {"minimum", OF_VECTORS(b != b ? b : b < a ? b : a)},
      {"clamp_min", OF_VECTORS(a < b ? b : a)},
      {"clamp_max", OF_VECTORS(a > b ? b : a)},
      {"lt", OF_VECTORS(a < b ? one : zero)},
      {"le", OF_VECTORS(a <= b ? one : zero)},
      {"eq", OF_VECTORS(a == b ? one : zero)},
      {"ge", OF_VECTORS(a >= b ? one : zero)},
      {"gt", OF_VECTORS(a > b ? one : zero)},
      {"where", OF_VECTORS(a != 0 ? b : c)},
      {"masked_fill", OF_VECTORS(b != 0 ? c : a)},
  };
  for (auto [known, function] : functions)
    if (std::strcmp(name, known) == 0) return function;
  return nullptr;
}

// Goes through a sweep's elements a piece of a row at a time. What is not a dense row of floats is copied to or from one.
class Sweeper {
 public:
  explicit Sweeper(const Sweep &s) : s(s), arrays(s.arrays.size()) {
    for (int k = 0; k < most_arrays; k++) floats[k] = rooms[k];
    for (int k = 0; k < arrays; k++) {
      if (!s.arrays[k].first) spread(s.arrays[k].number, std::min(s.sizes[0], piece), rooms[k]);
      all_dense &= !s.arrays[k].first || is_dense(k);
    }
  }

  void run(long from, long to) {
    const int dimensions = s.sizes.size();
    long index[Sweep::most_dimensions];
    char *places[most_arrays];
    for (int k = 0; k < arrays; k++) places[k] = s.arrays[k].first;
    for (long d = 0, rest = from; d < dimensions; d++) {
      index[d] = rest ? rest % s.sizes[d] : 0, rest = rest ? rest / s.sizes[d] : 0;
      move(places, d, index[d]);
    }
    while (from < to) {
      const long n = std::min({piece, s.sizes[0] - index[0], to - from});
      if (all_dense && n == s.sizes[0] && dimensions > 1) {  // all but the last of the rows that lie evenly apart
        const long rows = std::min(s.sizes[1] - index[1], (to - from) / n) - 1;
        apply_to_rows(places, n, rows);
        from += rows * n, index[1] += rows, move(places, 1, rows);
      }
      apply(places, n);
      from += n, index[0] += n, move(places, 0, n);
      for (int d = 0; d + 1 < dimensions && index[d] == s.sizes[d]; d++) {
        index[d] = 0, move(places, d, -s.sizes[d]);
        index[d + 1]++, move(places, d + 1, 1);
      }
    }
  }

 private:
  static constexpr long piece = 512;
  static constexpr int most_arrays = 4;

  const Sweep &s;
  const int arrays;
  bool all_dense = true;
  float *floats[most_arrays];
  alignas(64) float rooms[most_arrays][piece];

  INLINE void move(char **places, int dimension, long steps) const {
    for (int k = 0; k < arrays; k++) places[k] += steps * s.arrays[k].strides[dimension];
  }

  static INLINE void spread(float x, long n, float *room) {
    for (long i = 0; i < n; i += lanes) store(room + i, broadcast(x));
  }

  static INLINE void read_conditions(const char *from, long stride, long n, float *room) {
    long i = 0;
    for (; stride == 1 && i + lanes <= n; i += lanes) store(room + i, load_bytes(reinterpret_cast<const uint8_t *>(from + i)));
    for (; i < n; i++) room[i] = from[i * stride];
  }

  static INLINE void write_conditions(const float *room, long n, char *to, long stride) {
    typedef char Bytes __attribute__((vector_size(lanes), aligned(1)));
    long i = 0;
    for (; stride == 1 && i + lanes <= n; i += lanes) *reinterpret_cast<Bytes *>(to + i) = __builtin_convertvector(__builtin_convertvector(load(room + i), IntVector), Bytes);
    for (; i < n; i++) to[i * stride] = room[i];
  }

  INLINE bool is_dense(int k) const { return s.arrays[k].strides[0] == sizeof(float) && !s.arrays[k].boolean; }

  INLINE void apply_to_rows(char *const *places, long n, long rows) const {
    float *row[most_arrays];
    long steps[most_arrays];
    UNROLLED for (int k = 0; k < most_arrays; k++) {
      const bool moves = k < arrays && places[k];
      row[k] = moves ? reinterpret_cast<float *>(places[k]) : floats[k], steps[k] = moves ? s.arrays[k].strides[1] / long(sizeof(float)) : 0;
    }
    for (; rows > 0; rows--) {
      s.function(n, row[0], row[1], row[2], row[3]);
      UNROLLED for (int k = 0; k < most_arrays; k++) row[k] += steps[k];
    }
  }

  INLINE void apply(char *const *places, long n) {
    const Sweep::Array &result = s.arrays[0];
    if (s.sums && result.strides[0] == 0) {
      float sum = *reinterpret_cast<float *>(places[0]);
      for (long i = 0, stride = s.arrays[2].strides[0]; i < n; i++) sum += *reinterpret_cast<float *>(places[2] + i * stride);
      *reinterpret_cast<float *>(places[0]) = sum;
      return;
    }
    for (int k = 0; k < arrays; k++) {
      const long stride = s.arrays[k].strides[0];
      if (!s.arrays[k].first) continue;
      const bool dense = is_dense(k);
      floats[k] = dense ? reinterpret_cast<float *>(places[k]) : rooms[k];
      if (dense || k == 0) continue;
      if (s.arrays[k].boolean)
        read_conditions(places[k], stride, n, rooms[k]);
      else if (stride == 0)
        spread(*reinterpret_cast<float *>(places[k]), n, rooms[k]);
      else
        for (long i = 0; i < n; i++) rooms[k][i] = *reinterpret_cast<float *>(places[k] + i * stride);
    }
    s.function(n, floats[0], floats[1], floats[2], floats[3]);
    if (floats[0] != rooms[0]) return;
    char *const to = places[0];
    const long stride = result.strides[0];
    if (result.boolean)
      write_conditions(rooms[0], n, to, stride);
    else
      for (long i = 0; i < n; i++) *reinterpret_cast<float *>(to + i * stride) = rooms[0][i];
  }
};

void sweep(const Sweep &s) {
  long size = 1;
  for (long each : s.sizes) size *= each;
  share_ranges(size, s.sums ? size : task_floats, [&](long from, long to) { Sweeper(s).run(from, to); });
}
