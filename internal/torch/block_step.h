// What an optimiser's step does to each weight.

double sum_of_squares(const float *x, long n) {
  double sum = 0;
  constexpr long run = 1024;  // is summed in float32
  for (; n > 0; x += run, n -= run) {
    Vector partial[4] = {};
    for (long i = 0; i < std::min(n, run); i += 4 * lanes)
      UNROLLED for (int k = 0; k < 4; k++) {
        const Vector v = load_first(x + i + k * lanes, std::min(n, run) - i - k * lanes);
        partial[k] = multiply_add(v, v, partial[k]);
      }
    const Vector all = partial[0] + partial[1] + partial[2] + partial[3];
    UNROLLED for (int k = 0; k < lanes; k++) sum += all[k];
  }
  return sum;
}

void adam(const Adam &step, long from, long to) {
  const Adam s = step;  // which no store can change
  const float scale = 1 / s.divisor;
  for (long i = from; i < to; i += lanes) {
    const int count = std::min<long>(to - i, lanes);
    const Vector gradient = load_first(s.gradient + i, count) * scale, old_mean = load_first(s.means + i, count);
    const Vector mean = old_mean + s.mean_rate * (gradient - old_mean);
    const Vector square = s.square_decay * load_first(s.squares + i, count) + s.square_rate * gradient * gradient;
    store_first(s.means + i, mean, count);
    store_first(s.squares + i, square, count);
    store_first(s.weights + i, load_first(s.weights + i, count) - mean * (s.a + s.b / (square_root(square) + s.epsilon)), count);
  }
}
