// The Product of product.h. It packs a panel of b at a time, and multiplies that by a few rows of a at a time.

constexpr int strip_columns = 16;
constexpr int panel_floats = 6 << 10;  // so that a panel stays in the first-level cache

// Some terms of a few strips of b's columns, packed. Columns beyond b's last are zero.
struct Panel {
  int first_term, terms, first_column, strips;
  alignas(64) float b[panel_floats];
};

void pack(const Product &p, Panel &panel) {
  const int terms = panel.terms, width = panel.strips * strip_columns, columns = std::min(p.columns - panel.first_column, width);
  const long b_term = p.b_term, b_column = p.b_column;
  const float *from = p.b + panel.first_term * b_term + panel.first_column * b_column;
  float *to = panel.b;
  if (b_column == 1 && columns == width) {
    for (int k = 0; k < terms; k++, from += b_term, to += width)
      for (int j = 0; j < width; j += strip_columns) {
        if (lanes == strip_columns) __builtin_prefetch(from + width + j, 0, 2);  // the panel to the right
        UNROLLED for (int v = 0; v < strip_columns; v += lanes) store(to + j + v, load(from + j + v));
      }
    return;
  }
  if (columns < width)
    for (int k = 1; k <= terms; k++)
      UNROLLED for (int v = 0; v < strip_columns; v += lanes) store(to + k * width - strip_columns + v, Vector{});
  const int whole_terms = terms / 8 * 8, whole_columns = b_term == 1 ? columns / 8 * 8 : 0;
  for (int j = 0; j < whole_columns; j += 8)
    for (int k = 0; k < whole_terms; k += 8) transpose_8x8(from + j * b_column + k, b_column, to + k * width + j, width, nullptr);
  for (int j = 0; j < columns; j++)
    for (int k = j < whole_columns ? whole_terms : 0; k < terms; k++) to[k * width + j] = from[k * b_term + j * b_column];
}

// Multiplies the rows of a from `first` up to `end` by a panel, keeping a tile of sums in registers.
template <int Width>
void multiply_panel(const Product &p, const Panel &panel, int first, int end) {
  constexpr int rows = panel_rows[Width - 1], vectors = Width * strip_columns / lanes;
  const int *terms = p.a_terms.data() + panel.first_term, *c_rows = p.c_rows.data();
  const bool add = p.add || panel.first_term > 0;
  const float *bias = p.bias && !add ? p.bias + panel.first_column : nullptr;
  float *c = p.c + panel.first_column;
  for (; first < end; first += rows) {
    const float *a[rows];
    Vector sums[rows][vectors];
    UNROLLED for (int i = 0; i < rows; i++) {
      a[i] = p.a + p.a_rows[std::min(first + i, end - 1)];
      UNROLLED for (int v = 0; v < vectors; v++) sums[i][v] = bias ? load(bias + v * lanes) : Vector{};
    }
    const float *b = panel.b;
    for (const int *term = terms, *last = terms + panel.terms; term < last; term++, b += vectors * lanes)
      UNROLLED for (int i = 0; i < rows; i++) {
        const Vector x = broadcast(a[i][*term]);
        UNROLLED for (int v = 0; v < vectors; v++) sums[i][v] = multiply_add(x, load(b + v * lanes), sums[i][v]);
      }
    UNROLLED for (int i = 0; i < rows; i++) {
      if (first + i >= end) break;
      float *to = c + c_rows[first + i];
      UNROLLED for (int v = 0; v < vectors; v++) store(to + v * lanes, add ? load(to + v * lanes) + sums[i][v] : sums[i][v]);
    }
  }
}

// How a product's b is cut into panels, which are numbered along its rows.
struct Panels {
  static constexpr int most_strips = std::size(panel_rows);

  const Product &p;
  const int all_terms = p.a_terms.size(), all_strips = ceil_div(p.columns, strip_columns);
  const int width = ceil_div(all_strips, ceil_div(all_strips, most_strips));
  const int depth = ceil_div(all_terms, ceil_div(all_terms, panel_floats / (width * strip_columns)));
  const int across = ceil_div(all_strips, width), count = across * ceil_div(all_terms, depth);

  void fill(int number, Panel &panel) const {
    panel.first_term = number / across * depth;
    panel.first_column = number % across * width * strip_columns;
    panel.terms = std::min(depth, all_terms - panel.first_term);
    panel.strips = std::min(width, all_strips - panel.first_column / strip_columns);
    pack(p, panel);
  }

  // Calls the multiply_panel for the panel's width.
  template <int Width = most_strips>
  void multiply(const Panel &panel, int first, int end) const {
    if constexpr (Width > 1)
      if (panel.strips < Width) return multiply<Width - 1>(panel, first, end);
    multiply_panel<Width>(p, panel, first, end);
  }
};

void product(const Product &p) {
  const Panels panels{p};
  Panel panel;
  for (int i = 0; i < panels.count; i++) {
    panels.fill(i, panel);
    panels.multiply(panel, 0, p.a_rows.size());
  }
}

void product_along_rows(const Product &p) {
  constexpr long cached = 1 << 17;  // floats that stay in the second-level cache
  const long rows = p.a_rows.size(), terms = p.a_terms.size();
  if (rows * std::max<long>(terms, p.columns) <= cached || terms * p.columns > cached) return product(p);
  const Panels panels{p};
  const std::unique_ptr<Panel[]> packed(new Panel[panels.count]);
  for (int i = 0; i < panels.count; i++) panels.fill(i, packed[i]);
  const int step = panel_rows[panels.width - 1];
  for (int first = 0; first < rows; first += step)
    for (int i = 0; i < panels.count; i++) panels.multiply(packed[i], first, std::min<int>(first + step, rows));
}
