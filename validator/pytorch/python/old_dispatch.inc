/* Comes before the CUDA of a real build. Most responses give AT_DISPATCH a tensor.type(), which the stand-in
 * headers accept as PyTorch long did. A verdict must not depend on which of the two builds it. */
namespace detail {
template <class Type>
auto scalar_type(const Type &type) -> decltype(type.scalarType()) {
    return type.scalarType();
}
} // namespace detail
#line 1
