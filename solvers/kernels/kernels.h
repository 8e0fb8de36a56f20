#pragma once
typedef struct {
    const char *name;
} Kernels;
