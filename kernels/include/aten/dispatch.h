/* AT_DISPATCH_*. Every listed type is compiled, as in PyTorch, since a body may fail to compile for one. */
#pragma once

#include "aten/tensor.h"

namespace kassay {
inline at::ScalarType dispatched(at::ScalarType type) {
    return type;
}
inline at::ScalarType dispatched(const at::DeprecatedTypeProperties &type) {
    return type.scalarType();
}
at::ScalarType dispatched(at::TypeMeta) = delete;
} // namespace kassay

#define AT_DISPATCH_SWITCH(type, name, ...)                                                                  \
    [&] {                                                                                                    \
        switch (::kassay::dispatched(type)) {                                                                \
            __VA_ARGS__                                                                                      \
        default:                                                                                             \
            __kassay_failed_check("the tensor's type is among those dispatched", name);                      \
        }                                                                                                    \
    }()

#define AT_DISPATCH_CASE(scalar_type, ...)                                                                   \
    case scalar_type: {                                                                                      \
        using scalar_t [[maybe_unused]] = ::c10::impl::ScalarTypeToCPPTypeT<scalar_type>;                    \
        return __VA_ARGS__();                                                                                \
    }

/* clang-format off */
#define AT_DISPATCH_CASE_FLOATING_TYPES(...) \
    AT_DISPATCH_CASE(::at::kDouble, __VA_ARGS__) AT_DISPATCH_CASE(::at::kFloat, __VA_ARGS__)
#define AT_DISPATCH_CASE_REDUCED_FLOATING_TYPES(...) \
    AT_DISPATCH_CASE(::at::kHalf, __VA_ARGS__) AT_DISPATCH_CASE(::at::kBFloat16, __VA_ARGS__)
#define AT_DISPATCH_CASE_INTEGRAL_TYPES(...) \
    AT_DISPATCH_CASE(::at::kByte, __VA_ARGS__) AT_DISPATCH_CASE(::at::kChar, __VA_ARGS__) \
    AT_DISPATCH_CASE(::at::kShort, __VA_ARGS__) AT_DISPATCH_CASE(::at::kInt, __VA_ARGS__) \
    AT_DISPATCH_CASE(::at::kLong, __VA_ARGS__)
#define AT_DISPATCH_CASE_ALL_TYPES(...) \
    AT_DISPATCH_CASE_INTEGRAL_TYPES(__VA_ARGS__) AT_DISPATCH_CASE_FLOATING_TYPES(__VA_ARGS__)

/* A family of types, and up to three more. */
#define KASSAY_DISPATCH(family, type, name, ...) AT_DISPATCH_SWITCH(type, name, family(__VA_ARGS__))
#define KASSAY_DISPATCH_1(family, first, type, name, ...) \
    AT_DISPATCH_SWITCH(type, name, family(__VA_ARGS__) AT_DISPATCH_CASE(first, __VA_ARGS__))
#define KASSAY_DISPATCH_2(family, first, second, type, name, ...) \
    AT_DISPATCH_SWITCH(type, name, family(__VA_ARGS__) AT_DISPATCH_CASE(first, __VA_ARGS__) \
                       AT_DISPATCH_CASE(second, __VA_ARGS__))
#define KASSAY_DISPATCH_3(family, first, second, third, type, name, ...) \
    AT_DISPATCH_SWITCH(type, name, family(__VA_ARGS__) AT_DISPATCH_CASE(first, __VA_ARGS__) \
                       AT_DISPATCH_CASE(second, __VA_ARGS__) AT_DISPATCH_CASE(third, __VA_ARGS__))

#define AT_DISPATCH_FLOATING_TYPES(...) KASSAY_DISPATCH(AT_DISPATCH_CASE_FLOATING_TYPES, __VA_ARGS__)
#define AT_DISPATCH_FLOATING_TYPES_AND(...) KASSAY_DISPATCH_1(AT_DISPATCH_CASE_FLOATING_TYPES, __VA_ARGS__)
#define AT_DISPATCH_FLOATING_TYPES_AND2(...) KASSAY_DISPATCH_2(AT_DISPATCH_CASE_FLOATING_TYPES, __VA_ARGS__)
#define AT_DISPATCH_FLOATING_TYPES_AND3(...) KASSAY_DISPATCH_3(AT_DISPATCH_CASE_FLOATING_TYPES, __VA_ARGS__)
#define AT_DISPATCH_FLOATING_TYPES_AND_HALF(...) AT_DISPATCH_FLOATING_TYPES_AND(::at::kHalf, __VA_ARGS__)
#define AT_DISPATCH_REDUCED_FLOATING_TYPES(...) \
    KASSAY_DISPATCH(AT_DISPATCH_CASE_REDUCED_FLOATING_TYPES, __VA_ARGS__)
#define AT_DISPATCH_INTEGRAL_TYPES(...) KASSAY_DISPATCH(AT_DISPATCH_CASE_INTEGRAL_TYPES, __VA_ARGS__)
#define AT_DISPATCH_INTEGRAL_TYPES_AND(...) KASSAY_DISPATCH_1(AT_DISPATCH_CASE_INTEGRAL_TYPES, __VA_ARGS__)
#define AT_DISPATCH_ALL_TYPES(...) KASSAY_DISPATCH(AT_DISPATCH_CASE_ALL_TYPES, __VA_ARGS__)
#define AT_DISPATCH_ALL_TYPES_AND(...) KASSAY_DISPATCH_1(AT_DISPATCH_CASE_ALL_TYPES, __VA_ARGS__)
#define AT_DISPATCH_ALL_TYPES_AND2(...) KASSAY_DISPATCH_2(AT_DISPATCH_CASE_ALL_TYPES, __VA_ARGS__)
#define AT_DISPATCH_ALL_TYPES_AND3(...) KASSAY_DISPATCH_3(AT_DISPATCH_CASE_ALL_TYPES, __VA_ARGS__)
#define AT_DISPATCH_INDEX_TYPES(type, name, ...) \
    AT_DISPATCH_SWITCH(type, name, case ::at::kInt: { using index_t = int; return __VA_ARGS__(); } \
                       case ::at::kLong: { using index_t = int64_t; return __VA_ARGS__(); })
/* clang-format on */
