#include <cudpp.h>

int main(void) {
  CUDPPHandle library = 0;
  if (cudppCreate(&library) != CUDPP_SUCCESS) return 1;
  if (cudppScan(library, NULL, NULL, 0) != CUDPP_ERROR_INVALID_HANDLE) return 2;
  return cudppDestroy(library) == CUDPP_SUCCESS ? 0 : 3;
}
