// CUDPP 2.3's scans, reduction and compaction, for C and C++. Link `upsweep::cudpp`.
//
// Every data pointer is one that the GPU can reach. Work goes to the default stream, and no call
// waits for it. A call that returns an error has written no output.
#pragma once

#include <stdlib.h>

#define CUDPP_DLL
#define CUDPP_INVALID_HANDLE 0xC0DABAD1

// The names are CUDPP's.
// NOLINTBEGIN(readability-identifier-naming, modernize-use-using)
#ifdef __cplusplus
extern "C" {
#endif

typedef size_t CUDPPHandle;

typedef enum CUDPPResult {
  CUDPP_SUCCESS = 0,
  /// The handle was never made, has been destroyed, or is of the other kind.
  CUDPP_ERROR_INVALID_HANDLE = 1,
  /// A bad configuration or pointer, or a call larger than its plan.
  CUDPP_ERROR_ILLEGAL_CONFIGURATION = 2,
  /// The plan is for another algorithm.
  CUDPP_ERROR_INVALID_PLAN = 3,
  /// Memory ran out.
  CUDPP_ERROR_INSUFFICIENT_RESOURCES = 4,
  /// Any other CUDA failure.
  CUDPP_ERROR_UNKNOWN = 9999
} CUDPPResult;

/// A scan is forward and inclusive unless these say otherwise. The last three have no effect.
typedef enum CUDPPOption {
  CUDPP_OPTION_FORWARD = 0x1,
  CUDPP_OPTION_BACKWARD = 0x2,
  CUDPP_OPTION_EXCLUSIVE = 0x4,
  CUDPP_OPTION_INCLUSIVE = 0x8,
  CUDPP_OPTION_CTA_LOCAL = 0x10,
  CUDPP_OPTION_KEYS_ONLY = 0x20,
  CUDPP_OPTION_KEY_VALUE_PAIRS = 0x40
} CUDPPOption;

typedef enum CUDPPDatatype {
  CUDPP_CHAR,
  CUDPP_UCHAR,
  CUDPP_SHORT,
  CUDPP_USHORT,
  CUDPP_INT,
  CUDPP_UINT,
  CUDPP_FLOAT,
  CUDPP_DOUBLE,
  CUDPP_LONGLONG,
  CUDPP_ULONGLONG,
  CUDPP_DATATYPE_INVALID
} CUDPPDatatype;

/// Each line starts from the identity, which for the minimum and maximum of reals is finite. Those
/// two pass over NaN.
typedef enum CUDPPOperator {
  CUDPP_ADD,
  CUDPP_MULTIPLY,
  CUDPP_MIN,
  CUDPP_MAX,
  CUDPP_OPERATOR_INVALID
} CUDPPOperator;

/// Only the first four can be planned.
typedef enum CUDPPAlgorithm {
  CUDPP_SCAN,
  CUDPP_SEGMENTED_SCAN,
  CUDPP_COMPACT,
  CUDPP_REDUCE,
  CUDPP_SORT_RADIX,
  CUDPP_SORT_MERGE,
  CUDPP_SORT_STRING,
  CUDPP_SPMVMULT,
  CUDPP_RAND_MD5,
  CUDPP_TRIDIAGONAL,
  CUDPP_COMPRESS,
  CUDPP_LISTRANK,
  CUDPP_BWT,
  CUDPP_MTF,
  CUDPP_SA,
  CUDPP_MULTISPLIT,
  CUDPP_ALGORITHM_INVALID
} CUDPPAlgorithm;

typedef enum CUDPPBucketMapper {
  CUDPP_LSB_BUCKET_MAPPER,
  CUDPP_MSB_BUCKET_MAPPER,
  CUDPP_DEFAULT_BUCKET_MAPPER,
  CUDPP_CUSTOM_BUCKET_MAPPER
} CUDPPBucketMapper;

/// `bucket_mapper` is never read, and nor is the `op` of a compaction.
typedef struct CUDPPConfiguration {
  CUDPPAlgorithm algorithm;
  CUDPPOperator op;
  CUDPPDatatype datatype;
  unsigned int options;
  CUDPPBucketMapper bucket_mapper;
} CUDPPConfiguration;

CUDPPResult cudppCreate(CUDPPHandle* library);

/// The library's plans stay usable until they are destroyed.
CUDPPResult cudppDestroy(CUDPPHandle library);

/// A plan on the current GPU, for at most `rows` rows of at most `n` items. `rowPitch` counts
/// items, and is unused with one row. Scratch is allocated when a call first needs it.
CUDPPResult cudppPlan(CUDPPHandle library, CUDPPHandle* plan, CUDPPConfiguration config, size_t n,
                      size_t rows, size_t rowPitch);

CUDPPResult cudppDestroyPlan(CUDPPHandle plan);

/// `out` may be `in`, here and below.
CUDPPResult cudppScan(CUDPPHandle plan, void* out, const void* in, size_t numElements);

/// Scans each of `numRows` rows of `numElements` items, with a `CUDPP_SCAN` plan.
CUDPPResult cudppMultiScan(CUDPPHandle plan, void* out, const void* in, size_t numElements,
                           size_t numRows);

/// A non-zero flag marks the lowest index of a segment, in both directions.
CUDPPResult cudppSegmentedScan(CUDPPHandle plan, void* out, const void* in,
                               const unsigned int* flags, size_t numElements);

/// Writes one item to `out`, which may be any of the inputs.
CUDPPResult cudppReduce(CUDPPHandle plan, void* out, const void* in, size_t numElements);

/// Packs the flagged items at the front of `out`, the last first if the plan is backward, and
/// writes their number to `numValid`, which is on the device too.
CUDPPResult cudppCompact(CUDPPHandle plan, void* out, size_t* numValid, const void* in,
                         const unsigned int* isValid, size_t numElements);

/// The cause of this thread's latest error, or "". It lasts until the next one. CUDPP lacks this.
const char* upsweep_cudpp_last_error(void);

#ifdef __cplusplus
}
#endif
// NOLINTEND(readability-identifier-naming, modernize-use-using)
