// Statistics and machine learning.
// lifts: softmax layer_norm assign recentre attention pool unfold distances one_hot backward nearest
// device tolerance: 1e-5
#include "../check.h"
#include <float.h>

KERNEL void softmax(int rows, int columns, float *out, const float *in) {
  for (int r = 0; r < rows; r++) {
    const float *x = in + r * columns;
    float *y = out + r * columns, top = x[0], sum = 0;
    for (int c = 1; c < columns; c++)
      top = fmaxf(top, x[c]);
    for (int c = 0; c < columns; c++) {
      y[c] = expf(x[c] - top);
      sum += y[c];
    }
    for (int c = 0; c < columns; c++)
      y[c] /= sum;
  }
}

KERNEL void layer_norm(int B, int T, int C, float *out, float *mean, const float *in, const float *bias) {
  for (int b = 0; b < B; b++)
    for (int t = 0; t < T; t++) {
      const float *x = in + b * T * C + t * C;
      float m = 0, v = 0;
      for (int i = 0; i < C; i++)
        m += x[i];
      m /= C;
      for (int i = 0; i < C; i++)
        v += (x[i] - m) * (x[i] - m);
      float s = 1 / sqrtf(v / C + 1e-5f);
      for (int i = 0; i < C; i++)
        out[(b * T + t) * C + i] = s * (x[i] - m) + (bias ? bias[i] : 0);
      if (mean != NULL)
        mean[b * T + t] = m;
    }
}

static float squared_distance(int d, const float *p, const float *q) {
  float sum = 0;
  while (d-- > 0) {
    float gap = *p++ - *q++;
    sum += gap * gap;
  }
  return sum;
}

KERNEL int assign(int n, int k, int d, const float *points, const float *centres, int *label) {
  int moved = 0;
  for (int i = 0; i < n; i++) {
    int best = -1;
    float least = FLT_MAX;
    for (int c = 0; c < k; c++) {
      float distance = squared_distance(d, &points[i * d], &centres[c * d]);
      if (distance < least)
        least = distance, best = c;
    }
    if (label[i] != best) {
      label[i] = best;
      moved++;
    }
  }
  return moved;
}

KERNEL void recentre(int n, int k, int d, const float *points, float *centres, const int *label) {
  int *members = calloc(k, sizeof *members);
  memset(centres, 0, sizeof(float) * k * d);
  for (int i = 0; i < n; i++) {
    members[label[i]]++;
    for (int j = 0; j < d; j++)
      centres[label[i] * d + j] += points[i * d + j];
  }
  for (int c = 0; c < k; c++)
    for (int j = 0; j < d; j++)
      if (members[c] > 0)
        centres[c * d + j] /= members[c];
  free(members);
}

KERNEL void attention(int n, int d, float *out, const float *q, const float *k, const float *v, float *score) {
  for (int i = 0; i < n; i++) {
    float total = 0;
    for (int j = 0; j <= i; j++) {
      float dot = 0;
      for (int c = 0; c < d; c++)
        dot += q[i * d + c] * k[j * d + c];
      score[j] = dot * dot;
      total += score[j];
    }
    for (int c = 0; c < d; c++) {
      float sum = 0;
      for (int j = 0; j <= i; j++)
        sum += score[j] * v[j * d + c];
      out[i * d + c] = sum / total;
    }
  }
}

KERNEL void pool(int channels, int h, int w, int size, int stride, float *out, const float *in) {
  int oh = (h - size) / stride + 1, ow = (w - size) / stride + 1;
  for (int c = 0; c < channels; c++)
    for (int y = 0; y < oh; y++)
      for (int x = 0; x < ow; x++) {
        float top = -INFINITY;
        for (int dy = 0; dy < size; dy++)
          for (int dx = 0; dx < size; dx++) {
            float value = in[(c * h + y * stride + dy) * w + x * stride + dx];
            top = value > top ? value : top;
          }
        *out++ = top;
      }
}

KERNEL void unfold(int channels, int h, int w, int size, int pad, float *columns, const float *image) {
  for (int c = 0; c < channels * size * size; c++) {
    int dx = c % size, dy = c / size % size, plane = c / size / size;
    for (int y = 0; y < h; y++)
      for (int x = 0; x < w; x++) {
        int row = y + dy - pad, column = x + dx - pad;
        int outside = row < 0 || column < 0 || row >= h || column >= w;
        columns[(c * h + y) * w + x] = outside ? 0 : image[column + w * (row + h * plane)];
      }
  }
}

KERNEL void distances(int n, int d, float *table, const float *points) {
  for (int i = 0; i < n; i++) {
    table[i * n + i] = 0;
    for (int j = i + 1; j < n; j++)
      table[i * n + j] = table[j * n + i] = sqrtf(squared_distance(d, points + i * d, points + j * d));
  }
}

KERNEL void one_hot(int n, int k, float *out, const int *label) {
  for (int i = 0; i < n; i++) {
    memset(out + i * k, 0, k * sizeof *out);
    out[i * k + label[i]] = 1;
  }
}

KERNEL void backward(int n, int in, int out, float *dx, float *dw, float *db, const float *dy, const float *x,
                     const float *w) {
  for (int s = 0; s < n; s++)
    for (int o = 0; o < out; o++) {
      float g = dy[s * out + o];
      db[o] += g;
      for (int i = 0; i < in; i++) {
        dx[s * in + i] += g * w[o * in + i];
        dw[o * in + i] += g * x[s * in + i];
      }
    }
}

KERNEL void nearest(int n, int d, float *third, const float *points) {
  for (int i = 0; i < n; i++) {
    float best[5];
    for (int k = 0; k < 5; k++)
      best[k] = FLT_MAX;
    for (int j = 0; j < n; j++) {
      float distance = squared_distance(d, points + i * d, points + j * d);
      if (distance >= best[4])
        continue;
      int at = 4;
      for (; at > 0 && best[at - 1] > distance; at--)
        best[at] = best[at - 1];
      best[at] = distance;
    }
    third[i] = best[3];
  }
}

int main(void) {
  int n = opaque(70), d = opaque(41), all = n * n, *label = indices(n, 5);
  float *a = floats(all), *b = floats(all), *c = floats(all), *e = floats(all), *f = floats(all);
  softmax(n, d, c, a);
  SHOW_VALUES(c, n * d);
#define TRY(call) (c = floats(all), call, SHOW(c, all))
  TRY(layer_norm(7, 10, d, c, e, a, NULL));
  TRY(layer_norm(7, 10, d, c, NULL, a, b));
  printf("%d\n", assign(n, 5, d, a, b, label));
  TRY(recentre(n, 5, d, a, c, label));
  TRY(attention(n, d, c, a, b, f, e));
  TRY(pool(3, 30, d, 3, 2, c, a));
  TRY(unfold(2, 12, 13, 3, 1, c, a));
  TRY(distances(n, d, c, a));
  TRY(one_hot(n, 5, c, label));
  TRY(backward(n, d, 50, c, e, f, a, b, b));
  TRY(nearest(n, d, c, a));
  SHOW(e, all), SHOW(f, all);
}
