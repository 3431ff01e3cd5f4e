// What the example kernels share: arrays on the device, read from and written to raw files.
#ifndef EXAMPLE_H
#define EXAMPLE_H

#include <hip/hip_runtime.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>

[[noreturn]] inline void fail(const char *subject, const char *problem)
{
    fprintf(stderr, "%s: %s\n", subject, problem);
    exit(2);
}

inline void check(hipError_t error)
{
    if (error != hipSuccess)
        fail("HIP", hipGetErrorString(error));
}

inline void expect_arguments(int argc, char **argv, int count, const char *usage)
{
    if (argc != count + 1) {
        fprintf(stderr, "usage: %s %s\n", argv[0], usage);
        exit(2);
    }
}

inline int positive(const char *text)
{
    char *end;
    const long number = strtol(text, &end, 10);
    if (*end || number <= 0 || number > 1 << 30)
        fail(text, "expected a whole number from 1 to 2^30");
    return int(number);
}

inline int divide_up(int count, int size)
{
    return (count + size - 1) / size;
}

// Managed memory, so that the host reads and writes it in place.
template <class T>
struct matrix {
    T *data = nullptr;
    int rows, columns;

    matrix(int row_count, int column_count) : rows(row_count), columns(column_count)
    {
        allocate();
        check(hipMemset(data, 0, size() * sizeof(T)));
    }

    matrix(const char *path, int column_count) : columns(column_count)
    {
        FILE *file = fopen(path, "rb");
        if (!file || fseek(file, 0, SEEK_END) != 0)
            fail(path, strerror(errno));
        const long bytes = ftell(file), row_bytes = columns * sizeof(T);
        if (bytes <= 0 || bytes > 1 << 30 || bytes % row_bytes != 0)
            fail(path, "expected whole rows, of at most 1 GiB in all");
        rows = int(bytes / row_bytes);
        allocate();
        rewind(file);
        if (fread(data, sizeof(T), size(), file) != size())
            fail(path, "cannot read it");
        fclose(file);
    }

    matrix(const matrix &) = delete;
    ~matrix() { (void)hipFree(data); }

    size_t size() const { return size_t(rows) * columns; }

    // Waits for the kernels that were launched.
    void save(const char *path) const
    {
        check(hipGetLastError());
        check(hipDeviceSynchronize());
        FILE *file = fopen(path, "wb");
        if (!file || fwrite(data, sizeof(T), size(), file) != size() || fclose(file) != 0)
            fail(path, strerror(errno));
    }

private:
    void allocate()
    {
        if (size() > 1 << 30)
            fail("a matrix", "expected at most 2^30 elements");
        check(hipMallocManaged(&data, size() * sizeof(T)));
    }
};

#endif
