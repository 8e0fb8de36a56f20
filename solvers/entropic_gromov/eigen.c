#include "solvers/entropic_gromov/eigen.h"

#include <math.h>
#include <stdbool.h>

enum { MOST_SWEEPS = 30 };

static void rotate_pair(double *x, double *y, double cosine, double sine) {
    double kept = *x;
    *x = cosine * kept - sine * *y;
    *y = sine * kept + cosine * *y;
}

/* Makes entry (k, l) 0, unless it is rounding already. */
static bool rotate(int size, Square *matrix, Square *vectors, int k, int l) {
    double(*at)[MOST_RANK] = matrix->at;
    if (!(fabs(at[k][l]) > 1e-14 * (fabs(at[k][k]) + fabs(at[l][l]))))
        return false;
    double cotangent = (at[l][l] - at[k][k]) / (2 * at[k][l]);
    double tangent = copysign(1, cotangent) / (fabs(cotangent) + sqrt(1 + cotangent * cotangent));
    double cosine = 1 / sqrt(1 + tangent * tangent);
    for (int j = 0; j < size; j++) {
        rotate_pair(at[k] + j, at[l] + j, cosine, cosine * tangent);
        rotate_pair(vectors->at[k] + j, vectors->at[l] + j, cosine, cosine * tangent);
    }
    for (int i = 0; i < size; i++)
        rotate_pair(at[i] + k, at[i] + l, cosine, cosine * tangent);
    at[k][l] = at[l][k] = 0;
    return true;
}

static void sort_by_size(int size, double *values, Square *vectors) {
    for (int k = 0; k < size; k++) {
        int largest = k;
        for (int l = k + 1; l < size; l++)
            largest = fabs(values[l]) > fabs(values[largest]) ? l : largest;
        double value = values[largest];
        values[largest] = values[k];
        values[k] = value;
        for (int j = 0; largest != k && j < size; j++)
            rotate_pair(vectors->at[k] + j, vectors->at[largest] + j, 0, 1);
    }
}

void eigen_decompose(int size, const Square *matrix, double *values, Square *vectors) {
    Square rest;
    for (int k = 0; k < size; k++) {
        for (int l = 0; l < size; l++) {
            rest.at[k][l] = (matrix->at[k][l] + matrix->at[l][k]) / 2;
            vectors->at[k][l] = k == l;
        }
    }
    bool turned = true;
    for (int sweep = 0; turned && sweep < MOST_SWEEPS; sweep++) {
        turned = false;
        for (int k = 0; k < size; k++)
            for (int l = k + 1; l < size; l++)
                turned |= rotate(size, &rest, vectors, k, l);
    }
    for (int k = 0; k < size; k++)
        values[k] = rest.at[k][k];
    sort_by_size(size, values, vectors);
}
