// Images, signals, strings and graphs.
// lifts: blur median grey resize equalise blocks filter knapsack common_sequence folding relax rank permute
// lifts: matches
#include "../check.h"

typedef struct {
  int width, height, channels, pitch;
  uint8_t *pixels;
} image;

static int clamp(int x, int low, int high) { return x < low ? low : x > high ? high : x; }

KERNEL void blur(image *to, const image *from, int radius) {
  for (int y = 0; y < from->height; y++)
    for (int x = 0; x < from->width; x++)
      for (int c = 0; c < from->channels; c++) {
        int sum = 0;
        for (int dy = -radius; dy <= radius; dy++)
          for (int dx = -radius; dx <= radius; dx++)
            sum += from->pixels[clamp(y + dy, 0, from->height - 1) * from->pitch +
                                clamp(x + dx, 0, from->width - 1) * from->channels + c];
        to->pixels[y * to->pitch + x * from->channels + c] = sum / ((2 * radius + 1) * (2 * radius + 1));
      }
}

KERNEL void median(int w, int h, uint8_t *to, const uint8_t *from) {
  uint8_t window[25];
  for (int y = 2; y < h - 2; y++)
    for (int x = 2; x < w - 2; x++) {
      int count = 0;
      for (int dy = -2; dy <= 2; dy++)
        for (int dx = -2; dx <= 2; dx++)
          window[count++] = from[(y + dy) * w + x + dx];
      for (int i = 1; i < count; i++) {
        uint8_t value = window[i];
        int j = i;
        while (j > 0 && window[j - 1] > value)
          window[j] = window[j - 1], j--;
        window[j] = value;
      }
      to[y * w + x] = window[12];
    }
}

KERNEL void grey(uint8_t *to, const uint8_t *rgb, const uint8_t *end) {
  for (; rgb < end; rgb += 3)
    *to++ = (77 * rgb[0] + 150 * rgb[1] + 29 * rgb[2]) >> 8;
}

KERNEL void resize(int w, int h, uint8_t *to, int old_w, int old_h, const uint8_t *from) {
  for (int y = 0; y < h; y++)
    for (int x = 0; x < w; x++) {
      float fx = x * (old_w - 1.f) / w, fy = y * (old_h - 1.f) / h;
      int x0 = (int)fx, y0 = (int)floorf(fy);
      const uint8_t *p = from + y0 * old_w + x0;
      float upper = p[0] + (fx - x0) * (p[1] - p[0]), lower = p[old_w] + (fx - x0) * (p[old_w + 1] - p[old_w]);
      to[y * w + x] = lrintf(upper + (fy - y0) * (lower - upper));
    }
}

KERNEL void integral(int w, int h, int *sums, const uint8_t *from) {
  for (int y = 0; y < h; y++) {
    int running = 0;
    for (int x = 0; x < w; x++) {
      running += from[y * w + x];
      sums[y * w + x] = running + (y ? sums[(y - 1) * w + x] : 0);
    }
  }
}

KERNEL void equalise(size_t n, uint8_t *pixels) {
  size_t counts[256] = {0};
  for (size_t i = 0; i < n; i++)
    counts[pixels[i]]++;
  for (int level = 1; level < 256; level++)
    counts[level] += counts[level - 1];
  for (size_t i = 0; i < n; i++)
    pixels[i] = counts[pixels[i]] * 255 / n;
}

KERNEL void blocks(int w, int h, int *to, const uint8_t *from, const int basis[8][8]) {
  for (int by = 0; by + 8 <= h; by += 8)
    for (int bx = 0; bx + 8 <= w; bx += 8)
      for (int y = 0; y < 8; y++)
        for (int u = 0; u < 8; u++) {
          int sum = 0;
          for (int x = 0; x < 8; x++)
            sum += basis[u][x] * from[(by + y) * w + bx + x];
          to[(by + y) * w + bx + u] = sum;
        }
}

KERNEL void filter(int n, int taps, short *y, const short *x, const short *h) {
  for (int i = 0; i < n; i++) {
    long long sum = 0;
    for (int k = 0; k < taps && k <= i; k++)
      sum += h[k] * x[i - k];
    y[i] = sum >> 15 > 32767 ? 32767 : sum >> 15 < -32768 ? -32768 : sum >> 15;
  }
}

KERNEL void knapsack(int items, int room, int *best, const int *weight, const int *worth) {
  for (int i = 1; i <= items; i++)
    for (int w = 0; w <= room; w++) {
      int *cell = &best[i * (room + 1) + w];
      *cell = best[(i - 1) * (room + 1) + w];
      if (weight[i - 1] <= w && best[(i - 1) * (room + 1) + w - weight[i - 1]] + worth[i - 1] > *cell)
        *cell = best[(i - 1) * (room + 1) + w - weight[i - 1]] + worth[i - 1];
    }
}

#define MAX(a, b) ((a) > (b) ? (a) : (b))

KERNEL void common_sequence(int n, int m, int length[n + 1][m + 1], const uint8_t *a, const uint8_t *b) {
  for (int i = 0; i <= n; i++)
    for (int j = 0; j <= m; j++)
      if (i == 0 || j == 0)
        length[i][j] = 0;
      else if (a[i - 1] % 4 == b[j - 1] % 4)
        length[i][j] = length[i - 1][j - 1] + 1;
      else
        length[i][j] = MAX(length[i - 1][j], length[i][j - 1]);
}

KERNEL void folding(int n, int score[n][n]) {
  for (int span = 2; span < n; span++)
    for (int i = 0; i + span < n; i++) {
      int j = i + span;
      for (int k = i + 1; k < j; k++)
        score[i][j] = MAX(score[i][j], score[i][k] + score[k][j]);
    }
}

KERNEL void relax(int edges, const int *from, const int *to, int *next, const int *distance) {
  for (int e = 0; e < edges; e++)
    if (distance[from[e]] + 1 < next[to[e]])
      next[to[e]] = distance[from[e]] + 1;
}

KERNEL void rank(int n, int *sorted, const int *keys) {
  for (int i = 0; i < n; i++) {
    int before = 0;
    for (int j = 0; j < n; j++)
      before += keys[j] < keys[i] || (keys[j] == keys[i] && j < i);
    sorted[i] = before;
  }
}

KERNEL void permute(int n, int m, int *to, const int *from, const int *order) {
  for (int i = 0; i < n; i++)
    memcpy(to + i * m, from + order[i] * m, m * sizeof *to);
}

KERNEL void closure(int n, uint8_t *reach) {
  for (int k = 0; k < n; k++)
    for (int i = 0; i < n; i++)
      for (int j = 0; j < n; j++)
        if (reach[i * n + k] > 250 && reach[k * n + j] > 250 && reach[i * n + j] <= 250)
          reach[i * n + j] = 255;
}

KERNEL int matches(int n, const uint8_t *text, int m, const uint8_t *pattern) {
  int found = 0;
  for (int i = 0; i + m <= n; i++) {
    int j;
    for (j = 0; j < m; j++)
      if ((text[i + j] ^ pattern[j]) & 1)
        break;
    if (j == m)
      found++;
  }
  return found;
}

int main(void) {
  int n = opaque(64), all = 4 * n * n, *numbers = ints(all), *c;
  uint8_t *a = bytes(all), *b;
#define TRY_BYTES(call) (b = bytes(all), call, SHOW(b, all))
#define TRY(call) (c = ints(all), call, SHOW(c, all))
  TRY_BYTES(blur(&(image){n, n, 3, 4 * n, b}, &(image){n, n, 3, 3 * n + 1, a}, opaque(2)));
  TRY_BYTES(median(n, n + 1, b, a));
  TRY_BYTES(grey(b, a, a + 3 * n * n));
  TRY_BYTES(resize(90, 100, b, n, n, a));
  TRY(integral(n, n + 1, c, a));
  TRY_BYTES(equalise(all, b));
  TRY(blocks(n + 1, 2 * n, c, a, (void *)numbers));
  TRY(filter(all / 2, 17, (short *)c, (short *)a, (short *)numbers));
  TRY(knapsack(20, 300, c, indices(20, 50), numbers));
  TRY(common_sequence(n, n + 9, (void *)c, a, a + 100));
  TRY(folding(n, (void *)c));
  TRY(relax(all, indices(all, 500), indices(all, 500), c, numbers));
  TRY(rank(300, c, numbers));
  TRY(permute(n, n, c, numbers, indices(n, n)));
  TRY_BYTES(closure(n, b));
  printf("%d\n", matches(all, a, opaque(5), b));
}
