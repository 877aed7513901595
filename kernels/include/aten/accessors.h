/* Indexing a tensor as a[i][j]. A packed accessor holds its sizes and strides, so a kernel can take it. */
#pragma once

#include "aten/types.h"

namespace at {

template <class T>
struct DefaultPtrTraits {
    typedef T *PtrType;
};
template <class T>
struct RestrictPtrTraits {
    typedef T *__restrict__ PtrType;
};

template <class T, size_t rank, template <class> class Traits = DefaultPtrTraits, class Index = int64_t>
struct TensorAccessor {
    typename Traits<T>::PtrType first;
    const Index *extents, *steps;

    __host__ __device__ T *data() const {
        return first;
    }
    __host__ __device__ Index size(Index dimension) const {
        return extents[dimension];
    }
    __host__ __device__ Index stride(Index dimension) const {
        return steps[dimension];
    }
    __host__ __device__ decltype(auto) operator[](Index index) const {
        if constexpr (rank == 1)
            return first[index * steps[0]];
        else
            return TensorAccessor<T, rank - 1, Traits, Index>{first + index * steps[0], extents + 1,
                                                              steps + 1};
    }
};

template <class T, size_t rank, template <class> class Traits = DefaultPtrTraits, class Index = int64_t>
struct GenericPackedTensorAccessor {
    typename Traits<T>::PtrType first;
    Index extents[rank], steps[rank];

    template <class Source>
    GenericPackedTensorAccessor(T *data, const Source *sizes, const Source *strides) : first(data) {
        for (size_t i = 0; i < rank; i++) {
            extents[i] = sizes[i];
            steps[i] = strides[i];
        }
    }

    __host__ __device__ T *data() const {
        return first;
    }
    __host__ __device__ Index size(Index dimension) const {
        return extents[dimension];
    }
    __host__ __device__ Index stride(Index dimension) const {
        return steps[dimension];
    }
    __host__ __device__ decltype(auto) operator[](Index index) const {
        return TensorAccessor<T, rank, Traits, Index>{first, extents, steps}[index];
    }
};

template <class T, size_t rank, template <class> class Traits = DefaultPtrTraits, class Index = int64_t>
using PackedTensorAccessor = GenericPackedTensorAccessor<T, rank, Traits, Index>;
template <class T, size_t rank, template <class> class Traits = DefaultPtrTraits>
using PackedTensorAccessor32 = GenericPackedTensorAccessor<T, rank, Traits, int32_t>;
template <class T, size_t rank, template <class> class Traits = DefaultPtrTraits>
using PackedTensorAccessor64 = GenericPackedTensorAccessor<T, rank, Traits, int64_t>;

} // namespace at
