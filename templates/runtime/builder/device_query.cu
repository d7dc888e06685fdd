// Lists this machine's GPUs and runs one kernel on each, with nothing but the CUDA runtime.
#include <cuda_runtime.h>
#include <stdio.h>

enum { THREADS = 256 };

__global__ void square(int *values)
{
    values[threadIdx.x] = threadIdx.x * threadIdx.x;
}

static bool ok(cudaError_t status, const char *what)
{
    if (status != cudaSuccess)
        printf("%s: %s\n", what, cudaGetErrorString(status));
    return status == cudaSuccess;
}

static bool try_device(int device)
{
    cudaDeviceProp card;
    if (!ok(cudaGetDeviceProperties(&card, device), "asking for its properties"))
        return false;
    printf("GPU %d: %s, compute capability %d.%d, %d multiprocessors, %zu MiB\n", device, card.name, card.major,
           card.minor, card.multiProcessorCount, card.totalGlobalMem >> 20);

    int *on_device, squares[THREADS];
    if (!ok(cudaSetDevice(device), "choosing it") || !ok(cudaMalloc(&on_device, sizeof squares), "allocating"))
        return false;
    square<<<1, THREADS>>>(on_device);
    bool ran = ok(cudaGetLastError(), "starting a kernel") &&
               ok(cudaMemcpy(squares, on_device, sizeof squares, cudaMemcpyDeviceToHost), "running a kernel");
    cudaFree(on_device);
    for (int i = 0; ran && i < THREADS; i++) {
        if (squares[i] != i * i) {
            printf("the kernel's numbers are wrong\n");
            return false;
        }
    }
    return ran;
}

int main()
{
    int driver = 0, count = 0;
    cudaDriverGetVersion(&driver);
    printf("CUDA runtime %d.%d, driver for CUDA %d.%d\n", CUDART_VERSION / 1000, CUDART_VERSION % 1000 / 10,
           driver / 1000, driver % 1000 / 10);
    bool passed = ok(cudaGetDeviceCount(&count), "counting the GPUs") && count > 0;
    for (int device = 0; device < count; device++)
        passed = try_device(device) && passed;
    printf("Result = %s\n", passed ? "PASS" : "FAIL");
    return !passed;
}
