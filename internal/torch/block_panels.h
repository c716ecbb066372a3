using Offsets = std::vector<int>;

// The offsets of every place in a box, given each dimension's size and stride.
Offsets grid(std::initializer_list<std::pair<long, long>> dimensions) {
  Offsets offsets{0};
  for (auto [size, stride] : dimensions) {
    Offsets finer(offsets.size() * size);
    int *next = finer.data();
    for (int offset : offsets)
      for (int i = 0; i < size; i++) *next++ = offset + i * stride;
    offsets = std::move(finer);
  }
  return offsets;
}

// c[c_rows[i] + j] = Σ_k a[a_rows[i] + a_terms[k]] · b[k·b_term + j], for each j < columns. With the right tables of offsets
// it is a convolution or either of its gradients, and no patch of the image is ever copied out.
//
// It packs a panel of b at a time, and multiplies that by a few rows of a at a time. Each sum runs in the order of k, so no
// row depends on which others are computed beside it. The columns are a multiple of 16.
struct Product {
  const float *a;
  const Offsets &a_rows, &a_terms;
  const float *b;
  long b_term;
  float *c;
  const Offsets &c_rows;
  int columns;
  bool add = false;             // adds to c, whose rows may then overlap
  const float *bias = nullptr;  // by column

  void run() const;
};

constexpr int strip_columns = 16;
constexpr int panel_floats = 6 << 10;  // so that a panel stays in the first-level cache

// Some terms of a few strips of b's columns, packed.
struct Panel {
  int first_term, terms, first_column, strips;
  alignas(64) float b[panel_floats];
};

void pack(const Product &p, Panel &panel) {
  const int width = panel.strips * strip_columns;
  const float *from = p.b + panel.first_term * p.b_term + panel.first_column;
  for (float *to = panel.b; to < panel.b + panel.terms * width; from += p.b_term, to += width)
    for (int j = 0; j < width; j += lanes) store(to + j, load(from + j));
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

void Product::run() const {
  const Panels panels{*this};
  Panel panel;
  for (int i = 0; i < panels.count; i++) {
    panels.fill(i, panel);
    panels.multiply(panel, 0, a_rows.size());
  }
}
