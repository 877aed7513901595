"""Short sources that ask a compiler for more than any machine has."""

from small_records import RELU


def with_code(declarations: str, statement: str = "") -> dict[str, str]:
    response = RELU.replace("__global__", f"{declarations}\n__global__").replace(
        "    if (", f"{statement}\nif ("
    )
    return {"task": "relu", "response": response}


def doubling(first: str, step: str, levels: int = 40) -> str:
    return "\n".join([first, *(step.format(this=i + 1, last=i) for i in range(levels))])


BOMBS = {
    "macro": with_code(doubling("#define M0 i++;", "#define M{this} M{last} M{last}"), "M40"),
    "macro_arguments": with_code("#define D(x) x x", 40 * "D(" + "i++;" + 40 * ")"),
    "empty_macro": with_code(doubling("#define M0", "#define M{this} M{last} M{last}"), "M40"),
    "template": with_code(
        "template <int D, long long N> struct T {"
        " static const int v = T<D - 1, 2 * N>::v | T<D - 1, 2 * N + 1>::v; };"
        "template <long long N> struct T<0, N> { static const int v = 0; };",
        "i += T<40, 0>::v;",
    ),
    "inlining": with_code(
        doubling(
            "__device__ __forceinline__ float f0(float v) { return sinf(v); }",
            "__device__ __forceinline__ float f{this}(float v) {{ return f{last}(f{last}(v)); }}",
        ),
        "y[0] = f40(x[0]);",
    ),
    "nesting": with_code("", "i = " + 100_000 * "(" + "i" + 100_000 * ")" + ";"),
    "negations": with_code("", "i += " + 400_000 * "!" + "i;"),
    "pasted_macro": with_code(
        doubling("#define CAT(a, b) a##b\n#define M0 i++;", "#define M{this} M{last} M{last}"), "CAT(M, 40)"
    ),
    "array": with_code("__device__ float table[1ULL << 31] = {1};", "i += table[i];"),
}
